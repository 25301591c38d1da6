"""The providers that speak OpenAI's Chat Completions, and so need no litellm."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from threadcrew.models.catalogue import Facts


@dataclass(frozen=True)
class Compatible:
    """The variables and defaults are litellm's, so that a name means the same on both paths."""

    base_variables: tuple[str, ...]
    default_base: str | None = None
    header_variables: dict[str, str] = field(default_factory=dict)

    def headers(self) -> dict[str, str]:
        variables = self.header_variables.items()
        return {header: os.environ[name] for name, header in variables if os.environ.get(name)}


_OLLAMA = Compatible(("OLLAMA_API_BASE",), "http://localhost:11434")
COMPATIBLE = {
    "openai": Compatible(
        ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
        "https://api.openai.com/v1",
        {
            "OPENAI_ORG_ID": "OpenAI-Organization",
            "OPENAI_ORGANIZATION": "OpenAI-Organization",
            "OPENAI_PROJECT_ID": "OpenAI-Project",
        },
    ),
    "hosted_vllm": Compatible(("HOSTED_VLLM_API_BASE",)),
    "litellm_proxy": Compatible(("LITELLM_PROXY_API_BASE",)),
    "llamafile": Compatible(("LLAMAFILE_API_BASE",), "http://127.0.0.1:8080/v1"),
    "lm_studio": Compatible(("LM_STUDIO_API_BASE",)),
    "ollama": _OLLAMA,
    "ollama_chat": _OLLAMA,
}
GPT_VERSION = re.compile(r"gpt-(\d+)(?:\.(\d+))?")


def needs_responses_api(model: str, facts: Facts, base: str) -> bool:
    """OpenAI serves some models only there, and from GPT-5.6 also tools beside reasoning."""
    if model.startswith("responses/") or facts.get("mode") == "responses":
        return True
    version = GPT_VERSION.match(facts.get("alias_of", model))
    return (
        f".{urlsplit(base).hostname}".endswith(".api.openai.com")
        and version is not None
        and (int(version[1]), int(version[2] or 0)) >= (5, 6)
        and facts.get("default_reasoning_effort") != "none"
    )


def region_of(base: str) -> str:
    """`eu` for eu.api.openai.com, which costs more."""
    host = urlsplit(base).hostname or ""
    return host.partition(".")[0] if host.endswith(".api.openai.com") else ""
