"""A model on someone's server, reached directly where it speaks OpenAI's protocol."""

import asyncio
from collections.abc import Callable

from threadcrew.models.access import Access, find_access, split_name
from threadcrew.models.catalogue import Facts, facts_about, is_priced
from threadcrew.models.client import complete_with_retries
from threadcrew.models.compatible import COMPATIBLE, needs_responses_api
from threadcrew.models.dialect import dialect_of
from threadcrew.models.direct import open_direct
from threadcrew.models.endpoint import DEFAULT_CONTEXT_WINDOW, PLACEHOLDER_KEY, Endpoint
from threadcrew.models.interface import Completion, ModelError, ModelRequest
from threadcrew.models.litellm_transport import LitellmTransport
from threadcrew.models.names import EXAMPLE
from threadcrew.models.profile import Profile
from threadcrew.models.transport import Transport
from threadcrew.settings import Settings
from threadcrew.threads import in_daemon_thread

BASE_WITHOUT_VERSION = ("anthropic", "ollama", "ollama_chat")  # litellm adds their whole path.


class HostedModel:
    def __init__(self, name: str, settings: Settings) -> None:
        self._name = name
        self._settings = settings
        self._found: Endpoint | None = None
        self._finding = asyncio.Lock()

    async def prepare(self) -> Profile:
        return (await self._endpoint()).profile

    async def complete(self, request: ModelRequest, on_text: Callable[[str], None]) -> Completion:
        retries = self._settings.model_retries
        return await complete_with_retries(self._endpoint, request, on_text, retries)

    async def close(self) -> None:
        if self._found:
            await self._found.transport.close()

    async def _endpoint(self) -> Endpoint:
        async with self._finding:
            if self._found is None:
                self._found = await in_daemon_thread(lambda: _find(self._name, self._settings))
            return self._found


def _find(name: str, settings: Settings) -> Endpoint:
    model, provider = split_name(name)
    if provider is None or not model:
        raise ModelError(
            f"{name!r} does not name a provider and a model. Write it as provider/model, such as "
            f"{EXAMPLE}, or as openai/NAME with THREADCREW_MODEL_API_BASE for "
            "an OpenAI-compatible server."
        )
    access, facts = find_access(name, provider, settings), facts_about(model, provider)
    direct = None if settings.model_force_litellm else _direct(model, provider, access, facts)
    # OpenAI's reasoning models know the limit only as max_completion_tokens.
    renames_limit = direct and provider == "openai" and facts.get("supports_reasoning")
    return Endpoint(
        name=name,
        transport=direct or _through_litellm(name, provider, access, facts, settings),
        dialect=dialect_of(model, provider, access.base, facts),
        api_base=access.base,
        api_key=access.key,
        key_setting=access.key_setting,
        refused_parameters={"max_tokens"} if renames_limit else set(),
        context_window=(
            settings.model_context_window or facts.get("max_input_tokens") or DEFAULT_CONTEXT_WINDOW
        ),
        max_output_tokens=facts.get("max_output_tokens"),
        # The table lacks a model whose window the operator has had to state.
        calls_tools=facts.get("supports_function_calling", not facts),
        sees_images=(
            bool(facts.get("supports_vision"))
            if settings.model_sees_images is None
            else settings.model_sees_images
        ),
        reasons=facts.get("supports_reasoning", not facts),
        caches=bool(facts.get("supports_prompt_caching")),
        first_token_timeout=settings.model_timeout,
        silence_timeout=settings.model_timeout,
    )


def _direct(model: str, provider: str, access: Access, facts: Facts) -> Transport | None:
    known = COMPATIBLE.get(provider)
    base = known and (access.base or known.default_base)
    if not known or not base or needs_responses_api(model, facts, base):
        return None
    if provider in BASE_WITHOUT_VERSION:
        base = f"{base.removesuffix('/v1')}/v1"
    return open_direct(base, access.key or PLACEHOLDER_KEY, model, facts, headers=known.headers())


def _through_litellm(
    name: str, provider: str, access: Access, facts: Facts, settings: Settings
) -> Transport:
    base = access.base
    if base and provider in BASE_WITHOUT_VERSION:
        base = base.removesuffix("/v1")
    return LitellmTransport(name, base, access.key, is_priced(facts), settings.model_timeout)
