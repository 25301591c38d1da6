"""What a server says of a model: vLLM, llama.cpp, Ollama, OpenRouter or a LiteLLM proxy.

Every request goes to the model's own server and follows no redirect. Nothing is posted until the
server has shown that it is Ollama. An answer of any other shape says nothing.
"""

import asyncio
import json
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from threadcrew.models.profile import SMALL_PARAMETERS, Claims

if TYPE_CHECKING:
    from threadcrew.models.direct.route import Route

ANSWER_SECONDS = 3.0
LOAD_SECONDS = 60.0
MAX_ANSWER_BYTES = 8 * 2**20  # OpenRouter lists every model that it has.
OLLAMAS_LEAST_DEFAULT = 4096


@dataclass(frozen=True)
class Report:
    claims: Claims = field(default_factory=dict)
    is_ollama: bool = False
    is_whole: bool = True
    """False where the server was not ready, so that asking later may tell more."""


@dataclass
class Server:
    base: str = field(repr=False)
    key: str = field(repr=False)
    model: str
    route: "Route"
    is_away: bool = False

    async def ask(self, path: str, body: Any = None, seconds: float | None = None) -> Any:
        """A path with a leading slash is beside the base's `/v1`. None stands for any failure."""
        import aiohttp  # Slow to import, and a scripted model never needs it.

        parts = urlsplit(self.base)
        root = parts.path.removesuffix("/v1") if path.startswith("/") else f"{parts.path}/"
        headers = {} if "@" in parts.netloc else {"Authorization": f"Bearer {self.key}"}
        try:
            async with (
                asyncio.timeout(seconds or ANSWER_SECONDS),
                aiohttp.ClientSession() as session,
                session.request(
                    "GET" if body is None else "POST",
                    parts._replace(path=root + path).geturl(),
                    json=body,
                    headers={**headers, "User-Agent": "threadcrew"},
                    allow_redirects=False,
                    proxy=self.route.proxy,
                    ssl=self.route.tls,
                ) as response,
            ):
                self.is_away |= response.status in (429, 502, 503, 504)
                answer = bytearray()
                while received := await response.content.read(MAX_ANSWER_BYTES - len(answer)):
                    answer += received
                return json.loads(answer) if response.status == 200 else None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError):
            self.is_away = True
        except (ValueError, RecursionError):
            pass
        return None


async def discover(server: Server) -> Report:
    model, server.is_away = server.model, False
    listing = await server.ask("models")
    if server.is_away:
        return Report(is_whole=False)
    entry = _named(_at(listing, "data"), "id", model)
    if _at(listing, "data", 0, "owned_by") == "llamacpp":  # It answers to any name.
        return Report(from_llama_cpp(await server.ask("/props"), listing))
    if window := _count(_at(entry, "max_model_len")):  # vLLM, and SGLang too.
        return Report({"window": window})
    if _at(entry, "context_length"):
        return Report(_from_openrouter(entry))
    running, groups = await asyncio.gather(server.ask("/api/ps"), server.ask("/model_group/info"))
    answers_any_path = running == listing
    if isinstance(_at(running, "models"), list) and not answers_any_path:
        claims = await _from_ollama(server, model, running)
        return Report(claims, is_ollama=True, is_whole=not server.is_away)
    return Report(_from_litellm(_named(_at(groups, "data"), "model_group", model) or entry))


def from_llama_cpp(properties: Any, listing: Any) -> Claims:
    """A template may list tools and yet have no way to write a call, which then comes as text."""
    template = _at(properties, "chat_template_caps")
    flags = [_flag(_at(template, name)) for name in ("supports_tools", "supports_tool_calls")]
    return {
        "window": _count(_at(properties, "default_generation_settings", "n_ctx")),
        "calls_tools": None if flags == [None, None] else False not in flags,
        "sees_images": _flag(_at(properties, "modalities", "vision")),
        "is_small": _is_small(_at(listing, "data", 0, "meta", "n_params")),
    }


def _from_openrouter(entry: Any) -> Claims:
    parameters = _at(entry, "supported_parameters")
    return {
        "window": _count(_at(entry, "context_length")),
        "max_reply": _count(_at(entry, "top_provider", "max_completion_tokens")),
        "calls_tools": _lists(parameters, "tools"),
        "sees_images": _lists(_at(entry, "architecture", "input_modalities"), "image"),
        "reasons": _lists(parameters, "reasoning"),
        "caches": True if _at(entry, "pricing", "input_cache_read") else None,
    }


def _from_litellm(group: Any) -> Claims:
    """The proxy says false for whatever it does not know."""
    flags = {"calls_tools": "function_calling", "sees_images": "vision", "reasons": "reasoning"}
    return {
        "window": _count(_at(group, "max_input_tokens")),
        "max_reply": _count(_at(group, "max_output_tokens")),
        **{ours: _flag(_at(group, f"supports_{its}")) or None for ours, its in flags.items()},
    }


async def _from_ollama(server: Server, model: str, running: Any) -> Claims:
    """The window that it gives a model depends on its own settings, and shows once it is loaded."""

    def loaded_window(running: Any) -> int | None:
        entry = _named(_at(running, "models"), "name", model, f"{model}:latest")
        return _count(_at(entry, "context_length"))

    shown = await server.ask("/api/show", {"model": model})
    info, abilities = _at(shown, "model_info"), _at(shown, "capabilities")
    trained = _count(_at(info, f"{_at(info, 'general.architecture')}.context_length"))
    own = re.search(r"^num_ctx +(\d{1,9})$", str(_at(shown, "parameters")), re.M)
    window = trained if _at(shown, "remote_host") else loaded_window(running)
    if shown and not window:
        await server.ask("/api/generate", {"model": model, "stream": False}, LOAD_SECONDS)
        window = loaded_window(await server.ask("/api/ps"))
    return {
        "window": window or (_count(int(own[1])) if own else None),
        "calls_tools": _lists(abilities, "tools"),
        "sees_images": _lists(abilities, "vision"),
        "reasons": _lists(abilities, "thinking"),
        "is_small": _is_small(_at(info, "general.parameter_count")),
    }


def _at(value: Any, *path: str | int) -> Any:
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def _named(entries: Any, key: str, *names: str) -> Any:
    entries = entries if isinstance(entries, list) else []
    return next((entry for entry in entries if _at(entry, key) in names), None)


def _count(value: Any) -> int | None:
    return int(value) if isinstance(value, int | float) and 16 <= value < 10**13 else None


def _flag(value: Any) -> bool | None:
    return value if isinstance(value, bool) else None


def _lists(values: Any, wanted: str) -> bool | None:
    return wanted in values if isinstance(values, list) else None


def _is_small(parameters: Any) -> bool | None:
    return True if (_count(parameters) or SMALL_PARAMETERS) < SMALL_PARAMETERS else None
