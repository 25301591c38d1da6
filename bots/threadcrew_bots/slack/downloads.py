"""Fetches a file that someone attached, without the token going anywhere but to Slack."""

import asyncio
import html
import re
from contextlib import suppress

import aiohttp
from yarl import URL

from threadcrew.errors import TooLarge
from threadcrew_bots.failures import Refused, Unavailable, Unreachable
from threadcrew_bots.slack.api import Api, sorted_errors
from threadcrew_bots.slack.contents import PASTED, transcript_start
from threadcrew_bots.slack.rich_text import Json

MAX_REDIRECTS = 5
MAX_TRANSCRIPT_BYTES = 2**20
TRANSCRIPT_PAUSES = (1.0, 2.0, 4.0, 8.0)
"""Seconds between looks at a clip that Slack is still writing down."""
_GET_THE_TOKEN = (".slack.com", ".slack-gov.com")
_NEED_NO_TOKEN = (".slack-files.com", ".slack-edge.com")
_NO_ACCESS = "Slack does not let me read it. Check that the app has the scope files:read."
_NOT_SHARED = "Slack does not let me read it here. Download it, and attach the file itself."
_CUE = re.compile(r"(?m)^(?=.*-->).*+\n((?:.+\n?)+)")


async def download(api: Api, handle: str, limit: int) -> bytes:
    if handle.startswith(PASTED):
        return handle.removeprefix(PASTED).encode()
    file = await _details(api, handle)
    if file.get("mode") == "hidden_by_limit":
        raise Refused("The workspace's plan hides files of that age. Attach it again.")
    address = file.get("url_private_download") or file.get("url_private")
    if file.get("is_external") or not address:
        raise Refused("It is kept outside Slack. Download it, and attach the file itself.")
    return await _fetch(api, address, file, limit)


async def transcript(api: Api, id: str) -> str | None:
    """The whole of it or nothing, as half a request could mean something else."""
    with suppress(Refused, TooLarge):
        file = await _details(api, id)
        for pause in TRANSCRIPT_PAUSES:
            if (file.get("transcription") or {}).get("status") == "processing":
                await asyncio.sleep(pause)
                file = await _details(api, id)
        start, has_more = transcript_start(file)
        if start and not has_more:
            return start
        if file.get("vtt"):
            return _spoken(await _fetch(api, file["vtt"], file, MAX_TRANSCRIPT_BYTES))
    return None


def _spoken(subtitles: bytes) -> str:
    """The words of a WebVTT file, without its times, tags and the dashes that begin its lines."""
    cues = _CUE.findall(subtitles.decode(errors="replace").replace("\r\n", "\n"))
    words = re.sub(r"<[^<>]*>|^- ", "", "\n".join(cues), flags=re.MULTILINE)
    return " ".join(html.unescape(words).split())


async def _details(api: Api, id: str) -> Json:
    try:
        with sorted_errors():
            return dict((await api.client.files_info(file=id))["file"])
    except (Refused, Unreachable):
        has_scope = "files:read" in (await api.identity()).scopes
        raise Refused(_NOT_SHARED if has_scope else _NO_ACCESS) from None


async def _fetch(api: Api, address: str, file: Json, limit: int) -> bytes:
    url = URL(address)
    for _ in range(MAX_REDIRECTS):
        headers = credentials_for(url, URL(api.base_url), api.token)
        with sorted_errors():
            async with api.session.get(
                url, headers=headers, allow_redirects=False, proxy=api.client.proxy
            ) as response:
                if "Location" not in response.headers:
                    return await _content(response, file, limit)
                url = url.join(URL(response.headers["Location"]))
    raise Refused(_NO_ACCESS)


def credentials_for(url: URL, api: URL, token: str) -> dict[str, str]:
    """Raises Refused for an address that is not Slack's."""
    host = f".{url.host}" if url.scheme == "https" else ""
    if host.endswith(_GET_THE_TOKEN) or (url.absolute and url.origin() == api.origin()):
        return {"Authorization": f"Bearer {token}"}
    if host.endswith(_NEED_NO_TOKEN):
        return {}
    raise Refused("Its address is not one of Slack's. Download it, and attach the file itself.")


async def _content(response: aiohttp.ClientResponse, file: Json, limit: int) -> bytes:
    if response.status >= 500 or response.status == 429:
        raise Unavailable(f"Slack failed to send a file ({response.status}).")
    if response.status != 200:
        raise Refused(_NO_ACCESS)
    content = bytearray()
    async for chunk in response.content.iter_any():
        content += chunk
        if len(content) > limit:
            raise TooLarge("The file is too large.")
    # Without access the answer is a sign-in page, and yet people do attach pages.
    if response.content_type == "text/html" and len(content) != file.get("size"):
        raise Refused(_NO_ACCESS)
    return bytes(content)
