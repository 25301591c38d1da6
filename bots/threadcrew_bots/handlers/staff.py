"""What staff do in a hand-off's thread. Only a reply that says it is one reaches the visitor."""

import re
from dataclasses import dataclass

from threadcrew.inbound.handoffs import Handoffs
from threadcrew.settings import Settings
from threadcrew.store.records import Records
from threadcrew.teams.people import Person
from threadcrew_bots.actions import Action
from threadcrew_bots.handlers.attachments import Gathered
from threadcrew_bots.incoming import Arrival, Click
from threadcrew_bots.outgoing import Form, FormField, Place
from threadcrew_bots.platform import Platform
from threadcrew_bots.threads import Threads, Tie

# Without its colon, "reply to them tomorrow" would be sent.
_REPLY = re.compile(r"\s*(?:reply ?[:\uff1a]|([*_`]{1,2})reply(?::\1|\1:))", re.I)
_NOT_SENT = (
    "The visitor was **not** sent this, and no agent reads this thread. To answer them, use "
    "**Reply**, or mention me and begin with `reply:`."
)
_BARE_ID = (
    "Nothing was sent, since the visitor would read a mention in it as an id. "
    "Write that name in plain words."
)
_OTHERS_FILES = "The visitor got your reply, but not the files of the message that it points to."
_WORDS = "words"


@dataclass(frozen=True)
class StaffHandler:
    settings: Settings
    platform: Platform
    records: Records
    handoffs: Handoffs

    async def thread_at(self, place: Place) -> Tie | None:
        return await Threads(self.records, self.platform.name, of_staff=True).find(place)

    async def message(self, thread: Tie, arrival: Arrival, by: Person, key: str) -> str | None:
        """What to tell the sender in private, if anything."""
        if not arrival.addressed:
            return None
        if not (keyword := _REPLY.match(arrival.text)):
            return _NOT_SENT
        if arrival.has_bare_ids:
            return _BARE_ID
        id, number = thread.conversation, thread.handoff
        brought = Gathered(arrival.text[keyword.end() :], "", self.settings.workspace)
        for attachment in arrival.attachments:
            if not attachment.is_quoted:  # A colleague's file is part of the talk among staff.
                as_sent = attachment.model_copy(update={"is_speech": False})
                await brought.fetch(self.platform, as_sent)
        await self.handoffs.reply(id, number, brought.text, brought.files, by, key)
        return _OTHERS_FILES if any(each.is_quoted for each in arrival.attachments) else None

    async def click(self, action: Action, click: Click, by: Person) -> Form | None:
        id, number = action.conversation, int(action.target)
        if action.verb == "take":
            await self.handoffs.take(id, number, by)
        elif action.verb != "reply":
            await self.handoffs.end(
                id, number, "closed" if action.verb == "close" else "handed_back", by
            )
        elif click.fields is not None:
            await self.handoffs.reply(id, number, click.fields.get(_WORDS, ""), {}, by)
        else:
            await self.handoffs.check_may_answer(id, number, by)
            box = FormField(name=_WORDS, label="The visitor reads this, under your name")
            return Form(
                value=click.value, title="Reply to the visitor", submit="Send", fields=(box,)
            )
        return None
