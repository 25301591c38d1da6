"""Slack's Web API, with its errors sorted into those that the presenter knows."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import aiohttp
from slack_sdk.errors import SlackApiError, SlackRequestError
from slack_sdk.web.async_client import AsyncWebClient

from threadcrew.errors import ThreadcrewError
from threadcrew.settings import Settings
from threadcrew_bots.failures import NotDone, RateLimited, Refused, Unavailable, Unreachable

CALL_SECONDS = 20
TRANSFER_SECONDS = 300

SDK_LOG = logging.getLogger("slack_sdk.threadcrew")
SDK_LOG.setLevel(logging.CRITICAL)  # It logs people's messages, and a traceback at each retry.

_BAD_TOKEN = (
    *("invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired"),
    "not_allowed_token_type",
)
_PASSING = (
    *("internal_error", "fatal_error", "service_unavailable", "request_timeout"),
    *("org_login_required", "team_added_to_org"),
)
_BAD_BLOCKS = ("invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long")
_INVITE = "I am not in that conversation. Add me with /invite, or message me directly."
_CLOSED = "The workspace does not let me post there. Ask an admin, or use another channel."
_UNREACHABLE = {
    "not_in_channel": _INVITE,
    "channel_not_found": _INVITE,
    "is_archived": "The channel is archived. Unarchive it, or use another.",
    "is_inactive": "The conversation is closed. Use another.",
    "messages_tab_disabled": "The app's Messages tab is off. Update the app from its manifest.",
    "cannot_reply_to_message": "That message takes no replies. Ask in the channel instead.",
    "ekm_access_denied": _CLOSED,
    "restricted_action": _CLOSED,
    "restricted_action_non_threadable_channel": _CLOSED,
    "restricted_action_read_only_channel": _CLOSED,
    "restricted_action_thread_locked": _CLOSED,
    "restricted_action_thread_only_channel": _CLOSED,
}
_REFUSALS = {
    "file_uploads_disabled": "The workspace does not allow uploads.",
    "file_type_not_allowed": "The workspace does not allow that kind of file.",
    "storage_limit_reached": "The workspace's storage is full.",
    "expired_trigger_id": "It took me too long to open the form. Try again.",
}


class BadToken(NotDone):
    """What waits is posted once the operator has mended it."""


class BadBlocks(Refused):
    """The same may be taken as text."""


@dataclass(frozen=True)
class Identity:
    """The installation that the bot token belongs to."""

    user: str
    bot: str
    team: str
    team_name: str
    enterprise: str | None
    url: str
    scopes: frozenset[str]


class Api:
    def __init__(self, settings: Settings) -> None:
        self.base_url = settings.slack_api_url.rstrip("/") + "/"
        self.token = settings.slack_bot_token.get_secret_value() if settings.slack_bot_token else ""
        self._identity: Identity | None = None

    async def __aenter__(self) -> Self:
        timeout = aiohttp.ClientTimeout(
            total=TRANSFER_SECONDS, sock_connect=10, sock_read=CALL_SECONDS
        )
        self.session = aiohttp.ClientSession(timeout=timeout)
        # The SDK's own retry after a dropped connection would post a message twice.
        self.client = AsyncWebClient(
            self.token,
            base_url=self.base_url,
            timeout=TRANSFER_SECONDS,
            session=self.session,
            retry_handlers=[],
            logger=SDK_LOG,
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.session.close()

    @property
    def url(self) -> str:
        """The workspace's address, once the app has signed in."""
        return self._identity.url if self._identity else ""

    async def identity(self) -> Identity:
        if self._identity is None:
            with sorted_errors():
                who = await self.client.auth_test()
            if not who.get("bot_id"):
                raise BadToken("SLACK_BOT_TOKEN is not a bot's token. Use the one with xoxb-.")
            granted = {name.lower(): value for name, value in who.headers.items()}
            self._identity = Identity(
                user=who["user_id"],
                bot=who["bot_id"],
                team=who["team_id"],
                team_name=who.get("team", ""),
                enterprise=who.get("enterprise_id"),
                url=who.get("url", ""),
                scopes=frozenset(granted.get("x-oauth-scopes", "").replace(",", " ").split()),
            )
        return self._identity


@contextmanager
def sorted_errors(token: str = "SLACK_BOT_TOKEN") -> Iterator[None]:
    try:
        yield
    except SlackApiError as error:
        raise _sorted(error, token) from None
    except (aiohttp.ClientError, SlackRequestError, OSError) as error:
        # Their own words may hold an address that is as good as a password.
        kind = NotDone if isinstance(error, aiohttp.ClientConnectorError) else Unavailable
        raise kind(f"Slack did not answer ({type(error).__name__}).") from None


def _sorted(error: SlackApiError, token: str) -> ThreadcrewError:
    response = error.response
    data = getattr(response, "data", None)
    answer = data if isinstance(data, dict) else {}
    code, status = str(answer.get("error", "")), getattr(response, "status_code", 500)
    if status == 429 or code in ("ratelimited", "rate_limited"):
        headers = {name.lower(): str(value) for name, value in response.headers.items()}
        pause = headers.get("retry-after", "")
        return RateLimited(float(pause) if pause.replace(".", "", 1).isdecimal() else 5)
    if status >= 500 or not code or code in _PASSING:
        failure = NotDone if status == 503 or code == "service_unavailable" else Unavailable
        return failure(f"Slack failed ({code or status}).")
    if code in _BAD_TOKEN:
        return BadToken(f"Slack refused {token} ({code}). Copy it again: see docs/slack.md.")
    if code == "missing_scope":
        needed = answer.get("needed", "that this needs")
        kind = Unreachable if needed == "chat:write" else Refused
        return kind(f"The Slack app lacks the scope {needed}. Add it, and reinstall the app.")
    if code in _UNREACHABLE:
        return Unreachable(_UNREACHABLE[code])
    refusal = BadBlocks if code in _BAD_BLOCKS else Refused
    return refusal(_REFUSALS.get(code, f"Slack said {code}."))
