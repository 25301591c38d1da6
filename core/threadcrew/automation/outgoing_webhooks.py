"""Reports events to the operator's addresses, signed, in order and at least once.

Each address follows each conversation's log by a stored cursor. The log is therefore the queue:
no write can be lost between the two, and any worker can go on where another stopped.
"""

import asyncio
import hashlib
import logging
import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import httpx2
from pydantic import Field
from standardwebhooks import Webhook

from threadcrew.conversation import events as ev
from threadcrew.engine.leader import as_leader
from threadcrew.engine.sweep import Sweep
from threadcrew.errors import NotFound
from threadcrew.inbound.followers import WebhookFollower, webhook_kind
from threadcrew.settings import Settings
from threadcrew.settings.webhooks import OutgoingWebhook
from threadcrew.store.codec import decode, encode
from threadcrew.store.interface import Store
from threadcrew.store.records import Record
from threadcrew.values import Value

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 15.0
FIRST_PAUSE_SECONDS = 5.0
LONGEST_PAUSE_SECONDS = 4 * 3600.0
GIVE_UP_AFTER = timedelta(days=3)
REQUESTS_AT_ONCE = 16
_PAGE = 100


class Happening(Value):
    conversation: str
    team: str
    requester: str = Field(description="The ID of whoever asked for the run.")
    event: ev.Event = Field(discriminator="type")


class Payload(Value):
    type: str
    timestamp: datetime
    data: Happening


@dataclass(frozen=True)
class _Failure:
    why: str
    is_final: bool = False
    retry_after: float = 0


async def deliver(store: Store, settings: Settings) -> None:
    """Runs until cancelled. One process at a time serves each address."""
    async with asyncio.TaskGroup() as tasks:
        for name, webhook in settings.outgoing_webhooks.items():
            tasks.create_task(_serve(store, name, webhook))


async def _serve(store: Store, name: str, webhook: OutgoingWebhook) -> None:
    try:
        client = httpx2.AsyncClient(timeout=None, trust_env=not webhook.is_on_loopback)
    except (OSError, ValueError, ImportError, httpx2.InvalidURL) as error:
        log.error(
            "The webhook %s sends nothing until HTTPS_PROXY or SSL_CERT_FILE is mended (%s).",
            *(name, type(error).__name__),
        )
        return
    async with client:
        sender = _Sender(store, name, webhook, client, asyncio.Semaphore(REQUESTS_AT_ONCE))
        kind = webhook_kind(name)
        await as_leader(store, kind, Sweep(store.records, kind, sender.catch_up).run)


@dataclass(frozen=True)
class _Sender:
    store: Store
    name: str
    webhook: OutgoingWebhook
    client: httpx2.AsyncClient
    turns: asyncio.Semaphore

    async def catch_up(self, follower: Record) -> None:
        with suppress(NotFound):  # The conversation was deleted, and its follower with it.
            async with self.turns:
                await self._send_next(follower)

    async def _send_next(self, follower: Record) -> None:
        """At most one event, so that the cursor is stored after each."""
        position, cursor = decode(WebhookFollower, follower.value), follower.cursor or 0
        events, due_at = await self.store.read(follower.name, cursor, _PAGE + 1), None
        for number, event in enumerate(events[:_PAGE], start=1):
            if isinstance(event, ev.RunStarted):
                position = WebhookFollower(team=event.team.name, requester=event.requester.id)
            if self._is_wanted(event, position.team, events[number:]):
                due_at = await self._attempt(follower.name, position, event)
                failures = position.failures + 1 if due_at else 0
                position = position.model_copy(update={"failures": failures})
                cursor = cursor if due_at else event.seq
                break
            cursor = event.seq
        changes = {"value": encode(position), "cursor": cursor, "due_at": due_at}
        await self.store.records.put(follower.model_copy(update=changes))

    def _is_wanted(self, event: ev.Event, team: str, later: Sequence[ev.Event]) -> bool:
        teams = [name.casefold() for name in self.webhook.teams]
        if event.type not in self.webhook.events or (teams and team.casefold() not in teams):
            return False
        match event, later:
            case ev.ApprovalRequested(), [ev.ApprovalSettled() as settled, *_]:
                return settled.at != event.at  # Settled in the same write, it waited for nobody.
            case _:
                return True

    async def _attempt(
        self, id: str, position: WebhookFollower, event: ev.Event
    ) -> datetime | None:
        """When to try again, or None if the event is done with."""
        data = Happening(
            conversation=id, team=position.team, requester=position.requester, event=event
        )
        failure = await self._post(Payload(type=event.type, timestamp=event.at, data=data))
        if failure is None:
            return None
        now, what = datetime.now(UTC), f"event {event.seq} of conversation {id}"
        if failure.is_final or now - event.at > GIVE_UP_AFTER:
            log.error("The webhook %s gives up on %s: %s.", self.name, what, failure.why)
            return None
        backoff = FIRST_PAUSE_SECONDS * 4 ** min(position.failures, 10) * random.uniform(1, 1.2)
        pause = min(max(backoff, failure.retry_after), LONGEST_PAUSE_SECONDS)
        log.warning(
            "The webhook %s did not take %s: %s. It is tried again in %.0f s.",
            *(self.name, what, failure.why, pause),
        )
        return now + timedelta(seconds=pause)

    async def _post(self, payload: Payload) -> _Failure | None:
        """A redirect is a failure, as it leads to an address that the operator did not name."""
        body, now, id = payload.model_dump_json(), datetime.now(UTC), _message_id(payload.data)
        headers = {
            "content-type": "application/json",
            "user-agent": "Threadcrew",
            "webhook-id": id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(self.webhook.secret.get_secret_value()).sign(
                id, now, body
            ),
        }
        url = self.webhook.url.get_secret_value()
        try:
            async with (
                asyncio.timeout(TIMEOUT_SECONDS),
                self.client.stream("POST", url, content=body, headers=headers) as answer,
            ):
                return _failure_in(answer)  # Its body, of whatever size, is never read.
        except TimeoutError:
            return _Failure(f"it gave no answer in {TIMEOUT_SECONDS:g} s")
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            return _Failure(f"it could not be reached ({type(error).__name__})")


def _failure_in(answer: httpx2.Response) -> _Failure | None:
    if answer.is_success:
        return None
    asked = answer.headers.get("retry-after", "")
    return _Failure(
        f"it answered {answer.status_code}",
        is_final=answer.status_code == httpx2.codes.GONE,
        retry_after=float(asked) if asked.isdecimal() else 0,
    )


def _message_id(data: Happening) -> str:
    """The same at every attempt. The time tells a log from a deleted one with the same id."""
    named = f"{data.conversation}:{data.event.seq}:{data.event.at.timestamp()}"
    return f"msg_{hashlib.sha256(named.encode()).hexdigest()[:32]}"
