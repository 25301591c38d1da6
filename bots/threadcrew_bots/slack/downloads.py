"""Fetches a file that someone attached, without the token going anywhere but to Slack."""

import aiohttp
from yarl import URL

from threadcrew.errors import TooLarge
from threadcrew_bots.failures import Refused, Unavailable, Unreachable
from threadcrew_bots.slack.api import Api, sorted_errors
from threadcrew_bots.slack.rich_text import Json

MAX_REDIRECTS = 5
_GET_THE_TOKEN = (".slack.com", ".slack-gov.com")
_NEED_NO_TOKEN = (".slack-files.com", ".slack-edge.com")
_NO_ACCESS = "Slack does not let me read it. Check that the app has the scope files:read."


async def download(api: Api, id: str, limit: int) -> bytes:
    try:
        with sorted_errors():
            file = (await api.client.files_info(file=id))["file"]
    except Unreachable:
        raise Refused(_NO_ACCESS) from None
    address = file.get("url_private_download") or file.get("url_private")
    if file.get("is_external") or not address:
        raise Refused("It is kept outside Slack. Download it, and attach the file itself.")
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
