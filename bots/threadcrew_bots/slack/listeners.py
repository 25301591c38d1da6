"""Turns Slack's events, commands and clicks into the bot's own terms."""

import asyncio
import json
import logging
from collections.abc import Awaitable
from contextlib import suppress
from datetime import UTC, datetime

from slack_bolt.context.ack.async_ack import AsyncAck

from threadcrew.errors import NotAllowed, ThreadcrewError
from threadcrew_bots.bot import Bot
from threadcrew_bots.failures import Refused, Unreachable
from threadcrew_bots.incoming import Arrival, Click, Origin
from threadcrew_bots.outgoing import Form, Place
from threadcrew_bots.presenter.markdown import literal
from threadcrew_bots.slack import blocks, contents, reading
from threadcrew_bots.slack.api import sorted_errors
from threadcrew_bots.slack.home import Home
from threadcrew_bots.slack.platform import Slack
from threadcrew_bots.slack.rich_text import Json

log = logging.getLogger(__name__)

_FROM_PEOPLE = (None, "file_share", "thread_broadcast")
_FORM_IS_STALE = "This form has been open for too long. Copy your text, close it and ask again."


class Listeners:
    """Bolt acknowledges when one of these returns, so each stores first and does little else."""

    def __init__(self, bot: Bot, slack: Slack, home: Home) -> None:
        self._bot, self._slack, self._home = bot, slack, home
        self._errands: set[asyncio.Task[None]] = set()

    async def message(self, event: Json) -> None:
        """A mention comes twice, as `message` and as `app_mention`, and both make one arrival."""
        if kind := event.get("channel_type"):
            self._slack.directory.note_channel(event["channel"], is_public=kind == "channel")
        is_from_a_person = event.get("subtype") in _FROM_PEOPLE and "bot_id" not in event
        if not is_from_a_person or "edited" in event or "user" not in event:
            return
        us, text = (await self._slack.api.identity()).user, event.get("text", "")
        named = reading.mentions(text)
        addressed = us in named or event.get("channel_type") == "im"
        text, quoted = reading.without_mention(text, us), contents.beside_text(event)
        names = await self._names_in(text + quoted) if addressed else {}
        await self._name_files(event)
        is_reply = event.get("thread_ts", event["ts"]) != event["ts"]
        place = Place(channel=event["channel"], thread=event["thread_ts"] if is_reply else None)
        arrival = Arrival(
            id=event["ts"],
            origin=Origin(user=event["user"], place=place),
            text=reading.as_typed(text, names),
            addressed=addressed,
            mentions=tuple(each for each in named if each not in (us, event["user"])),
            has_bare_ids=reading.has_bare_ids(text, names),
            attachments=contents.attachments(event, names, is_senders=True),
            quoted=reading.as_typed(quoted, names),
            at=datetime.fromtimestamp(float(event["ts"]), UTC),
        )
        await self._bot.receive(arrival)

    async def home_opened(self, event: Json) -> None:
        if event.get("tab") == "home":
            origin = _origin(event["user"], event.get("channel") or event["user"], None)
            self._after_ack(self._home.publish(origin), "The Home tab could not be drawn.")

    async def command(self, ack: AsyncAck, command: Json) -> None:
        origin = _origin(command["user_id"], command["channel_id"], None, command["response_url"])
        text = command.get("text", "")
        text = reading.as_typed(text, await self._names_in(text))
        arrival = Arrival(id=command["trigger_id"], origin=origin, text=text, is_message=False)
        try:
            await (self._bot.receive(arrival) if text else self._ask_what(arrival))
        except ThreadcrewError as error:  # Slack never sends a command again.
            await ack(text=blocks.escaped(str(error)))
        else:
            await ack()

    async def shortcut(self, ack: AsyncAck, body: Json) -> None:
        message = body["message"]
        thread = message.get("thread_ts")
        text = contents.whole_text(message)
        names = await self._names_in(text)
        await self._name_files(message)
        arrival = Arrival(
            id=body["trigger_id"],
            origin=_origin(body["user"]["id"], body["channel"]["id"], thread, body["response_url"]),
            text="",
            is_message=False,
            quoted=reading.as_typed(text, names),
            attachments=contents.attachments(message, names),
            under=message["ts"],
        )
        await self._or_explain(arrival.origin, self._ask_what(arrival))
        await ack()

    async def request(self, ack: AsyncAck, view: Json) -> None:
        typed = _typed_in(view)
        try:
            if (begun := await self._bot.held(view["private_metadata"])) is None:
                raise Refused(_FORM_IS_STALE)
            request = {
                "text": typed["task"].get("value") or "",
                "team": typed["team"]["selected_option"]["value"],
                "attachments": begun.attachments + contents.attachments(typed["files"], {}),
                "at": datetime.now(UTC),
            }
            await self._bot.receive(begun.model_copy(update=request))
        except ThreadcrewError as error:
            await ack(response_action="errors", errors={"task": str(error)})
        else:
            await ack()

    async def click(self, ack: AsyncAck, body: Json, action: Json) -> None:
        thread = body.get("message", {}).get("thread_ts")
        origin = _origin(body["user"]["id"], body["channel"]["id"], thread)
        match await self._bot.click(Click(origin=origin, value=action.get("value", ""))):
            case Form() as form:
                note = json.dumps([form.value, origin.place.channel, origin.place.thread])
                view = blocks.form(form, note)
                await self._or_explain(origin, self._open(body["trigger_id"], view))
            case str(refusal):
                self._explain(origin, refusal)
            case None:
                pass
        await ack()

    async def form(self, ack: AsyncAck, body: Json, view: Json) -> None:
        """A refusal is shown in the form, which stays open with what was typed."""
        value, channel, thread = json.loads(view["private_metadata"])
        fields = {name: box.get("value") or "" for name, box in _typed_in(view).items()}
        click = Click(
            origin=_origin(body["user"]["id"], channel, thread), value=value, fields=fields
        )
        if isinstance(refusal := await self._bot.click(click), str):
            await ack(response_action="errors", errors={next(iter(fields)): refusal})
        else:
            await ack()

    async def _ask_what(self, begun: Arrival) -> None:
        if not (teams := await self._bot.teams(begun.origin)):
            raise NotAllowed("No team is open to you here. Ask Threadcrew's operator.")
        await self._bot.hold(begun)
        await self._open(begun.id, blocks.request_form(teams, note=begun.id))

    async def _open(self, trigger: str, view: Json) -> None:
        with sorted_errors():
            await self._slack.api.client.views_open(trigger_id=trigger, view=view)

    async def _names_in(self, text: str) -> dict[str, str]:
        return await self._slack.directory.names(reading.users_named(text))

    async def _name_files(self, message: Json) -> None:
        """In a Slack Connect channel an event may hold no more of a file than its id."""
        for file in contents.files(message):
            if file.get("file_access") == "check_file_info":
                with suppress(Refused, Unreachable), sorted_errors():
                    file |= (await self._slack.api.client.files_info(file=file["id"]))["file"]

    async def _or_explain(self, origin: Origin, work: Awaitable[None]) -> None:
        try:
            await work
        except ThreadcrewError as error:
            self._explain(origin, str(error))

    def _explain(self, origin: Origin, text: str) -> None:
        whisper = self._slack.whisper(origin, literal(text))
        self._after_ack(whisper, "A private explanation could not be given.")

    def _after_ack(self, work: Awaitable[None], warning: str) -> None:
        async def errand() -> None:
            try:
                await work
            except ThreadcrewError as error:
                log.warning("%s %s", warning, error)

        self._errands.add(task := asyncio.create_task(errand()))
        task.add_done_callback(self._errands.discard)


def _origin(user: str, channel: str, thread: str | None, response_url: str = "") -> Origin:
    details = {"response_url": response_url} if response_url else {}
    return Origin(user=user, place=Place(channel=channel, thread=thread), details=details)


def _typed_in(view: Json) -> dict[str, Json]:
    return {name: inputs[name] for name, inputs in view["state"]["values"].items()}
