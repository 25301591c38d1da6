"""A model that litellm reaches, and the rules for which key goes to which provider."""

import os
from collections.abc import Callable
from typing import Any, ClassVar
from urllib.parse import urlsplit
from weakref import WeakSet

from threadcrew.models.client import complete_with_retries
from threadcrew.models.endpoint import (
    DEFAULT_CONTEXT_WINDOW,
    KEY_SETTING,
    PLACEHOLDER_KEY,
    Endpoint,
)
from threadcrew.models.interface import Completion, ModelError, ModelRequest
from threadcrew.models.litellm_import import load_litellm
from threadcrew.models.local.cache import PREFIX as LOCAL_PREFIX
from threadcrew.settings import Settings
from threadcrew.threads import in_daemon_thread

CLOUD_SIGN_IN = ("azure", "bedrock", "sagemaker", "sagemaker_chat", "vertex_ai", "vertex_ai_beta")
SECOND_KEY_VARIABLE = ("anthropic", "gemini")  # ANTHROPIC_AUTH_TOKEN and GOOGLE_API_KEY.
OTHER_KEY_VARIABLES = {"gemini": ("GOOGLE_API_KEY",), "together_ai": ("TOGETHERAI_API_KEY",)}
BASE_WITHOUT_VERSION = ("anthropic", "ollama", "ollama_chat")  # litellm adds their whole path.
LITELLMS_PLACEHOLDER_KEY = "fake-api-key"


class HostedModel:
    _open: ClassVar[WeakSet["HostedModel"]] = WeakSet()

    def __init__(self, name: str, settings: Settings) -> None:
        self._name = name
        self._settings = settings
        self._found: Endpoint | None = None
        self._open.add(self)

    async def prepare(self) -> int:
        return (await self._endpoint()).context_window

    async def complete(self, request: ModelRequest, on_text: Callable[[str], None]) -> Completion:
        retries = self._settings.model_retries
        return await complete_with_retries(self._endpoint, request, on_text, retries)

    async def close(self) -> None:
        self._open.discard(self)
        if self._found and not self._open:  # litellm has one pool of connections for the process.
            await load_litellm().close_litellm_async_clients()

    async def _endpoint(self) -> Endpoint:
        if self._found is None:
            self._found = await in_daemon_thread(lambda: _find(self._name, self._settings))
        return self._found


def _find(name: str, settings: Settings) -> Endpoint:
    model, provider = _split(name)
    if provider is None or not model:
        raise ModelError(
            f"{name!r} does not name a provider and a model. Write it as provider/model, such as "
            "anthropic/claude-sonnet-4-5, or as openai/NAME with THREADCREW_MODEL_API_BASE for "
            "an OpenAI-compatible server."
        )
    is_configured = provider == _split(settings.model)[1]
    api_base = _checked_base(settings.model_api_base) if is_configured else None
    if is_configured and settings.model_api_key:
        key_setting = KEY_SETTING
        api_key: str | None = settings.model_api_key.get_secret_value()
    elif saved := _key_from_dotenv(provider, settings):
        key_setting, api_key = saved
        api_base = api_base or _base_from_dotenv(provider, settings)
    else:
        key_setting, api_key = _key_from_environment(name, provider, api_base, is_configured)
    if api_base and provider in BASE_WITHOUT_VERSION:
        api_base = api_base.removesuffix("/v1")
    facts = _facts(model, provider)
    return Endpoint(
        name=name,
        litellm_name=name,
        api_base=api_base,
        api_key=api_key and _checked_key(api_key, key_setting),
        key_setting=key_setting,
        context_window=(
            settings.model_context_window or facts.get("max_input_tokens") or DEFAULT_CONTEXT_WINDOW
        ),
        max_output_tokens=facts.get("max_output_tokens"),
        sees_images=(
            bool(facts.get("supports_vision"))
            if settings.model_sees_images is None
            else settings.model_sees_images
        ),
        is_priced="input_cost_per_token" in facts or "tiered_pricing" in facts,
        first_token_timeout=settings.model_timeout,
        silence_timeout=settings.model_timeout,
    )


def _split(name: str | None) -> tuple[str, str | None]:
    """The model's own name, and its provider where it has one."""
    if name is None or name.startswith(LOCAL_PREFIX):
        return "", None
    litellm = load_litellm()
    prefix, slash, model = name.partition("/")
    if slash and prefix in litellm.provider_list:
        return model, prefix
    try:
        model, provider, _, _ = litellm.get_llm_provider(name)
    except litellm.BadRequestError:
        return name, None
    return model, provider


def _variable(provider: str, ending: str) -> str:
    return f"{provider.upper().replace('-', '_')}_{ending}"


def _key_from_dotenv(provider: str, settings: Settings) -> tuple[str, str] | None:
    """The provider's own variable in `.env` and its key, unless one is exported."""
    variables = (_variable(provider, "API_KEY"), *OTHER_KEY_VARIABLES.get(provider, ()))
    if any(os.environ.get(variable) for variable in variables):
        return None
    return next(((each, key) for each in variables if (key := settings.from_dotenv(each))), None)


def _base_from_dotenv(provider: str, settings: Settings) -> str | None:
    """A key saved beside an address is for that address, and must not go to the provider."""
    variables = (_variable(provider, "API_BASE"), _variable(provider, "BASE_URL"))
    return next(filter(None, map(settings.from_dotenv, variables)), None)


def _key_from_environment(
    name: str, provider: str, api_base: str | None, is_configured: bool
) -> tuple[str, str | None]:
    """The variable that holds this provider's key, and the key. None leaves it to litellm."""
    litellm = load_litellm()
    variable = _variable(provider, "API_KEY")
    key = os.environ.get(variable) or litellm.get_llm_provider(name)[2]
    if key and key != LITELLMS_PLACEHOLDER_KEY:
        return variable, key
    if provider in CLOUD_SIGN_IN:
        return f"your {provider} credentials", None
    found = litellm.validate_environment(name)
    if found["keys_in_environment"] and provider in SECOND_KEY_VARIABLE:
        return f"the {provider} key in the environment", None
    wanted = [each for each in found["missing_keys"] if each.endswith(("_KEY", "_TOKEN"))]
    if wanted and not api_base:
        remedy = f"Set {KEY_SETTING}, or export" if is_configured else "Export"
        raise ModelError(f"There is no key for {name}. {remedy} {wanted[-1]}.")
    # Given no key at all, litellm sends OPENAI_API_KEY to many a provider that is not OpenAI.
    return KEY_SETTING if is_configured else variable, PLACEHOLDER_KEY


def _checked_key(key: str, setting: str) -> str:
    key = key.strip()
    if not (key.isascii() and key.isprintable()):
        raise ModelError(f"{setting} holds a character that no key has. Copy the key again.")
    return key


def _checked_base(api_base: str | None) -> str | None:
    if api_base is None:
        return None
    api_base = api_base.strip().rstrip("/")
    try:
        parts = urlsplit(api_base)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise ModelError(
            "THREADCREW_MODEL_API_BASE is not a web address. Write it like "
            "http://127.0.0.1:8000/v1."
        )
    return api_base


def _facts(model: str, provider: str) -> dict[str, Any]:
    """From litellm's bundled table. Its `get_model_info` would ask some providers' servers."""
    table: dict[str, dict[str, Any]] = load_litellm().model_cost
    if facts := table.get(f"{provider}/{model}"):
        return facts
    facts = table.get(model, {})
    return facts if facts.get("litellm_provider", "").startswith(provider) else {}
