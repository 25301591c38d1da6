"""Serves files that untrusted code made, so that none can run as a page on this origin."""

import re

from fastapi import Response

# A file's name proves nothing, so the type comes from its first bytes. SVG can hold scripts.
_RASTER_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF.{4}WEBP",
}


def inert_download(content: bytes) -> Response:
    rasters = (kind for kind, start in _RASTER_SIGNATURES.items() if re.match(start, content))
    return Response(
        content,
        media_type=next(rasters, "application/octet-stream"),
        headers={
            "Content-Disposition": "attachment",
            "Content-Security-Policy": "default-src 'none'; sandbox",
        },
    )
