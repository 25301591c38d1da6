"""The rules for which key goes to which provider, at which address. Both paths keep to them."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from threadcrew.models.catalogue import facts_about
from threadcrew.models.compatible import COMPATIBLE
from threadcrew.models.endpoint import KEY_SETTING, PLACEHOLDER_KEY
from threadcrew.models.interface import ModelError
from threadcrew.models.litellm_import import load_litellm
from threadcrew.models.local.find import PREFIX as LOCAL_PREFIX
from threadcrew.settings import Settings

BASE_SETTING = "THREADCREW_MODEL_API_BASE"
CLOUD_SIGN_IN = ("azure", "bedrock", "sagemaker", "sagemaker_chat", "vertex_ai", "vertex_ai_beta")
SECOND_KEY_VARIABLE = ("anthropic", "gemini")  # ANTHROPIC_AUTH_TOKEN and GOOGLE_API_KEY.
OTHER_KEY_VARIABLES = {"gemini": ("GOOGLE_API_KEY",), "together_ai": ("TOGETHERAI_API_KEY",)}
LITELLMS_PLACEHOLDER_KEY = "fake-api-key"


@dataclass(frozen=True)
class Access:
    base: str | None = field(repr=False)
    """None stands for the provider's own."""
    key: str | None = field(repr=False)
    """None leaves the sign-in to litellm."""
    key_setting: str


def split_name(name: str) -> tuple[str, str | None]:
    """The model's own name, and its provider where it has one."""
    prefix, slash, model = name.partition("/")
    if slash and prefix in COMPATIBLE:
        return model, prefix
    if not slash and facts_about(name, "openai").get("mode") == "chat":
        return name, "openai"
    litellm = load_litellm()
    if slash and prefix in litellm.provider_list:
        return model, prefix
    try:
        model, provider, _, _ = litellm.get_llm_provider(name)
    except litellm.BadRequestError:
        return name, None
    return model, provider


def find_access(name: str, provider: str, settings: Settings) -> Access:
    is_configured = _is_configured(provider, settings.model)
    base = _checked_base(settings.model_api_base, BASE_SETTING) if is_configured else None
    if is_configured and settings.model_api_key:
        key_setting = KEY_SETTING
        key: str | None = settings.model_api_key.get_secret_value()
    elif saved := _key_from_dotenv(provider, settings):
        key_setting, key = saved
        base = base or _base_from_dotenv(provider, settings)
    else:
        key_setting, key = _key_from_environment(name, provider, base, is_configured)
    if provider in COMPATIBLE:
        base = base or _base_from_environment(name, provider, is_configured)
    return Access(base, key and _checked_key(key, key_setting), key_setting)


def _is_configured(provider: str, configured: str | None) -> bool:
    if not configured or configured.startswith(LOCAL_PREFIX):
        return False
    if provider in COMPATIBLE and "/" in configured:  # Known without litellm's list of providers.
        return configured.startswith(f"{provider}/")
    return provider == split_name(configured)[1]


def _base_from_environment(name: str, provider: str, is_configured: bool) -> str | None:
    known = COMPATIBLE[provider]
    for variable in known.base_variables:
        if base := os.environ.get(variable):
            return _checked_base(base, variable)
    if known.default_base is None:
        remedy = f"Set {BASE_SETTING}, or export" if is_configured else "Export"
        raise ModelError(f"There is no address for {name}. {remedy} {known.base_variables[0]}.")
    return None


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
    saved = (_checked_base(settings.from_dotenv(each) or None, each) for each in variables)
    return next(filter(None, saved), None)


def _key_from_environment(
    name: str, provider: str, api_base: str | None, is_configured: bool
) -> tuple[str, str | None]:
    """The variable that holds this provider's key, and the key. None leaves it to litellm."""
    variable = _variable(provider, "API_KEY")
    own = ("OLLAMA_API_KEY",) if provider == "ollama_chat" else ()
    for each in (variable, *own):
        if key := os.environ.get(each):
            return each, key
    if provider in COMPATIBLE:
        wanted = [variable] if provider == "openai" else []
    else:
        litellm = load_litellm()
        key = litellm.get_llm_provider(name)[2]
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


def _checked_base(api_base: str | None, setting: str) -> str | None:
    if api_base is None:
        return None
    api_base = api_base.strip().rstrip("/")
    try:
        parts = urlsplit(api_base)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise ModelError(f"{setting} is not a web address. Write it like http://127.0.0.1:8000/v1.")
    return api_base
