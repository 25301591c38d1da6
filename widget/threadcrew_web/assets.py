"""The files that the build bundles from widget/ui."""

import gzip
import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from importlib.resources import files

from fastapi import Request, Response
from fastapi.routing import APIRoute

from threadcrew.errors import SetupError

_DEMO_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_FOR_ANY_PAGE = {"Access-Control-Allow-Origin": "*", "Cross-Origin-Resource-Policy": "cross-origin"}
_FOR_EVER = {"Cache-Control": "public, max-age=31536000, immutable"}
_LOCKED_DOWN = {"Content-Security-Policy": _DEMO_POLICY, "Referrer-Policy": "same-origin"}


@dataclass(frozen=True)
class Asset:
    url: str
    file: str
    media_type: str
    headers: Mapping[str, str]


DEMO_PAGE = (
    Asset("/", "demo.html", "text/html", _LOCKED_DOWN),
    Asset("/demo.css", "demo.css", "text/css", _LOCKED_DOWN),
    Asset("/icon.svg", "icon.svg", "image/svg+xml", _LOCKED_DOWN),
)

Admit = Callable[[Request], None]


def widget_scripts() -> tuple[Asset, ...]:
    """The tag's script, and the parts that it loads, whose names change with their content."""
    folder = files("threadcrew_web").joinpath("static", "widget-parts")
    parts = [f"widget-parts/{part.name}" for part in folder.iterdir()] if folder.is_dir() else []
    return (
        Asset("/widget.js", "widget.js", "text/javascript", _FOR_ANY_PAGE),
        *(Asset(f"/{part}", part, "text/javascript", _FOR_ANY_PAGE | _FOR_EVER) for part in parts),
    )


def asset_routes(assets: tuple[Asset, ...], admit: Admit | None = None) -> list[APIRoute]:
    return [_route(asset, admit) for asset in assets]


def _route(asset: Asset, admit: Admit | None) -> APIRoute:
    content = _read(asset.file)
    compressed = cache(partial(gzip.compress, content))  # On demand: it would slow the start.
    version = f'"{hashlib.sha256(content).hexdigest()[:32]}"'
    headers = {
        "Cache-Control": "no-cache",
        **asset.headers,
        "ETag": f"W/{version}",
        "Vary": "Accept-Encoding",
        "X-Content-Type-Options": "nosniff",
    }

    async def send(request: Request) -> Response:
        if admit:
            admit(request)
        if version in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        if "gzip" in request.headers.get("accept-encoding", ""):
            return Response(
                compressed(), 200, {**headers, "Content-Encoding": "gzip"}, asset.media_type
            )
        return Response(content, 200, headers, asset.media_type)

    return APIRoute(asset.url, send, methods=["GET", "HEAD"], include_in_schema=False)


def _read(name: str) -> bytes:
    try:
        return files("threadcrew_web").joinpath("static", name).read_bytes()
    except FileNotFoundError:
        raise SetupError(
            f"The widget's {name} has not been built. Reinstall Threadcrew or, in a checkout, "
            "run `npm ci && npm run build` in widget/ui."
        ) from None
