"""litellm takes seconds to import, and by default prints, reads `.env` and fetches catalogues."""

import functools
import logging
import os
import warnings
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

from threadcrew.models.transport import bytes_came, refuse_redirect_elsewhere

ENVIRONMENT = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_MODE": "PRODUCTION",
}


@functools.cache
def load_litellm() -> Any:
    """Blocks the first time, so make the first call off the event loop."""
    for name, value in ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    # Its log quotes what providers answer, and they echo keys.
    logging.getLogger("LiteLLM").disabled = True
    # pydantic would print this about litellm's own types, during a first call.
    warnings.filterwarnings("ignore", r"Items? .* using the `ReadOnly` qualifier")
    import litellm

    litellm.suppress_debug_info = True
    _guard_redirects()
    _report_life()
    _finish_lazy_imports(litellm)
    return litellm


async def close_connections() -> None:
    """litellm would go on handing out an Azure client that it has closed."""
    from openai import AsyncOpenAI

    litellm = load_litellm()
    await litellm.close_litellm_async_clients()
    clients = litellm.in_memory_llm_clients_cache
    for key, client in list(clients.cache_dict.items()):
        if isinstance(client, AsyncOpenAI):
            clients.delete_cache(key)


def _guard_redirects() -> None:
    """litellm follows them with no setting against it, and takes `x-api-key` along."""
    from litellm.llms.custom_httpx.aiohttp_transport import LiteLLMAiohttpTransport

    send = LiteLLMAiohttpTransport.handle_async_request

    async def guarded(self: Any, request: Any) -> Any:
        response = await send(self, request)
        try:
            refuse_redirect_elsewhere(str(request.url), response.status_code, response.headers)
        except Exception:
            await response.aclose()
            raise
        return response

    LiteLLMAiohttpTransport.handle_async_request = guarded  # type: ignore[method-assign]


def _report_life() -> None:
    from litellm.llms.custom_httpx.aiohttp_transport import AiohttpResponseStream

    read: Any = AiohttpResponseStream.__aiter__

    async def reporting(self: Any) -> AsyncIterator[bytes]:
        async with aclosing(read(self)) as pieces:
            async for piece in pieces:
                bytes_came()
                yield piece

    AiohttpResponseStream.__aiter__ = reporting  # type: ignore[method-assign]


def _finish_lazy_imports(litellm: Any) -> None:
    """A rehearsal, which sends nothing, so that the first real call does not stall the loop."""
    import openai.resources.chat  # noqa: F401

    messages = [{"role": "user", "content": "Hello"}]
    list(litellm.completion("openai/rehearsal", messages, stream=True, mock_response="Hi"))
