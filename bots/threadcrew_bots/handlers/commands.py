"""The words that the bot answers itself, and the team named ahead of a task."""

import re
from dataclasses import dataclass

from threadcrew.conversation.events import ApprovalRequested
from threadcrew.engine.log import Log
from threadcrew.inbound.followers import channel_kind
from threadcrew.inbound.user_proxy import teams_open_to
from threadcrew.store.codec import decode, encode
from threadcrew.store.records import Record, Records, overwrite
from threadcrew.teams.library import TeamLibrary
from threadcrew.teams.people import Person
from threadcrew_bots.platform import Platform
from threadcrew_bots.presenter.ledger import Ledger
from threadcrew_bots.presenter.markdown import code_span, literal, one_line

WORDS = ("help", "teams", "status", "stop", "new")
MAX_RECENT = 10

_NAMED = re.compile(r"""\s*["'\u201c\u2018*`]?(\w[\w .-]{0,63}?)["'\u201d\u2019*`]?\s*:(?!//)\s*""")
_HELP = """\
I bring in a team of AI agents. They write code, ask before they run it, and post the results.

- `{command} TASK` starts a thread with the team {team}.
- `{command} TEAM: TASK` picks another team, and `{command} teams` lists them.
- Mention me to do the same. Attach files, or mention me in a thread for me to read it.
- Reply in my thread to go on, with no mention. I stay out of messages that mention someone else.
- `{command} status` lists your unfinished runs. In a thread, `stop` ends the run.
- `{command} remember that TEXT` keeps a note for later requests here, and `notes` lists them.
- `{command} recipes` lists saved runs, `{command} run NAME` runs one, and `forget NAME` deletes it.
- `{command} schedule every Monday at 9am TASK` starts a task, or `run NAME`, by the clock. \
`schedules` lists this channel's."""


def word_in(text: str) -> str | None:
    word = text.strip().rstrip(".!?").casefold()
    return word if word in WORDS else None


async def named_team(teams: TeamLibrary, text: str) -> tuple[str | None, str]:
    """`TEAM: TASK` as its two parts. Other words before a colon are just part of the task."""
    if (named := _NAMED.match(text)) and await teams.find(named[1]):
        return named[1], text[named.end() :]
    return None, text


async def recent_conversations(records: Records, platform: str, person: Person) -> list[str]:
    """The last ones that they wrote in, the latest first."""
    record = await records.get(f"{platform}.recent", person.id)
    return decode(list[str], record.value) if record else []


@dataclass(frozen=True)
class Commands:
    records: Records
    library: TeamLibrary
    log: Log
    platform: Platform
    person: Person
    default_team: str

    def help(self) -> str:
        return _HELP.format(command=self.platform.command, team=code_span(self.default_team))

    def as_a_task(self) -> str:
        start = code_span(f"{self.default_team}:")
        return f"Put {start} in front if it is a task for the team."

    async def teams(self) -> str:
        lines = [
            f"- {code_span(team.name)}{' (the default here)' * (team.name == self.default_team)} "
            f"{literal(one_line(team.description or '', 150))}"
            for team in await teams_open_to(self.library, self.person)
        ]
        return "\n".join(lines) or "No team is open to you here. Ask Threadcrew's operator."

    async def status(self, conversation: str | None) -> str:
        """Of that conversation, or else of the person's latest ones."""
        ids = [conversation] if conversation else await self._recent()
        lines = [line for id in ids if (line := await self._status_of(id))]
        idle = "Nothing is under way here." if conversation else "You have no unfinished runs."
        return "\n".join(lines) or idle

    async def note_recent(self, conversation: str) -> None:
        """The list goes when its newest conversation does, and so with the person's data."""
        ids = list(dict.fromkeys([conversation, *await self._recent()]))[:MAX_RECENT]
        record = Record(
            kind=self._kind, name=self.person.id, value=encode(ids), conversation=conversation
        )
        await overwrite(self.records, record)

    @property
    def _kind(self) -> str:
        return f"{self.platform.name}.recent"

    async def _recent(self) -> list[str]:
        return await recent_conversations(self.records, self.platform.name, self.person)

    async def _status_of(self, id: str) -> str | None:
        run = await self.log.current_run(id)
        follower = await self.records.get(channel_kind(self.platform.name), id)
        if not (run and follower):
            return None
        state = "at work"
        if run.awaiting:
            needs = "approval" if isinstance(run.awaiting, ApprovalRequested) else "an answer"
            state = f"waiting for {needs}"
        place = decode(Ledger, follower.value).place
        link = place and self.platform.link(place)
        where = f" <{link}>" if link else ""
        task = one_line(run.task.text if run.task else "", 80)
        return f"- {code_span(run.team.name)} is {state}: {literal(task)}{where}"
