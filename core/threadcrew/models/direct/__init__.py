"""The direct path: OpenAI's Chat Completions on aiohttp, with no litellm."""

from collections.abc import Mapping

from threadcrew.models.catalogue import Facts
from threadcrew.models.transport import Transport


def open_direct(
    base: str,
    key: str,
    model: str,
    facts: Facts,
    *,
    headers: Mapping[str, str] | None = None,
    is_local: bool = False,
) -> Transport:
    """Blocks while it imports aiohttp and reads certificates, so call it off the event loop."""
    from threadcrew.models.direct.route import Route, route_to
    from threadcrew.models.direct.transport import DirectTransport

    route = Route() if is_local else route_to(base)  # A local prompt must not go to a proxy.
    return DirectTransport(base, key, model, facts, headers or {}, route)
