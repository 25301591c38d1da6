"""The app's Home tab. What people wrote goes in as text elements, which Slack does not parse."""

from collections.abc import Sequence
from dataclasses import dataclass

from threadcrew.access.scopes import tied
from threadcrew.automation.recipes import Recipes
from threadcrew.automation.schedules import Schedules
from threadcrew.crew.catalogue import MAX_PAGE, Catalogue
from threadcrew.engine.log import Log
from threadcrew.errors import NotAllowed
from threadcrew.inbound.followers import channel_kind
from threadcrew.inbound.user_proxy import is_admitted
from threadcrew.settings import Settings
from threadcrew.store.codec import decode
from threadcrew.store.index import Summary
from threadcrew.store.interface import Store
from threadcrew.teams.people import Person
from threadcrew_bots.handlers.commands import recent_conversations
from threadcrew_bots.incoming import Origin
from threadcrew_bots.notices.notifier import was_told
from threadcrew_bots.notices.occasions import waits_for, what_it_needs
from threadcrew_bots.outgoing import Place
from threadcrew_bots.presenter.ledger import Ledger
from threadcrew_bots.presenter.markdown import one_line
from threadcrew_bots.slack.api import sorted_errors
from threadcrew_bots.slack.platform import Slack
from threadcrew_bots.slack.rich_text import Json

MAX_ROWS = 25
"""In each list."""
_MAX_TITLE_CHARACTERS = 100
_STATES = {"working": "at work"}


@dataclass(frozen=True)
class _Row:
    name: str
    details: str
    link: str | None = None


@dataclass(frozen=True)
class Home:
    slack: Slack
    settings: Settings
    store: Store
    log: Log
    recipes: Recipes
    schedules: Schedules

    async def publish(self, origin: Origin) -> None:
        try:
            person = tied(self.settings, await self.slack.person(origin))
            blocks = await self._blocks(person, origin.user)
        except NotAllowed as refusal:
            blocks = [_rich(_line(_text(str(refusal))))]
        with sorted_errors():
            view = {"type": "home", "blocks": blocks}
            await self.slack.api.client.views_publish(user_id=origin.user, view=view)

    async def _blocks(self, person: Person, user: str) -> list[Json]:
        command = self.slack.command
        return [
            *_list("Waiting for you", await self._waiting(person, user), "Nothing waits for you."),
            *_list(
                "Your recent threads",
                await self._recent(person, user),
                f"None yet. Mention me in a channel, or type {command} and a task.",
            ),
            *_list(
                "Recipes",
                await self._recipes(person),
                "None yet. Use Save as recipe under a finished run.",
                hint=f"Run one with {command} run NAME.",
            ),
            *_list(
                "Your schedules",
                await self._schedules(person),
                "None yet. In a thread, ask for its result every Monday at 9.",
                hint=f"End one with {command} unschedule NAME.",
            ),
        ]

    async def _waiting(self, person: Person, user: str) -> list[_Row]:
        """Their own are sought apart, so that no number of other people's can crowd them out."""
        catalogue = Catalogue(self.store)
        waiting = {
            summary.id: summary
            for who in (person.id, None)
            for summary in (
                await catalogue.conversations(person=who, status="waiting", limit=MAX_PAGE)
            ).conversations
        }
        rows = [await self._waiting_row(each, person, user) for each in waiting.values()]
        return list(filter(None, rows))

    async def _waiting_row(self, summary: Summary, person: Person, user: str) -> _Row | None:
        place = await self._place(summary.id)
        run = await self.log.current_run(summary.id) if place else None
        if not (place and run and (request := run.awaiting)):
            return None
        if not waits_for(person, request, run.team, run.requester):
            return None
        is_theirs = run.requester.id == person.id
        sees = is_theirs or await self.slack.directory.sees(user, place.channel)
        # Where the app's scopes do not tell, they get only what their notice had.
        had_notice = sees is None and await was_told(
            self.store.records, self.slack.name, summary.id, request.seq, user
        )
        if not (sees or had_notice):
            return None
        task = (run.task and run.task.text) or summary.title
        asker = "" if is_theirs else f" · asked by {run.requester.name}"
        details = f"needs your {what_it_needs(request)} · {run.team.name}{asker}"
        return _Row(task if sees else "", details, self.slack.link(place))

    async def _recent(self, person: Person, user: str) -> list[_Row]:
        ids = await recent_conversations(self.store.records, self.slack.name, person)
        return [
            await self._thread(summary, place, person, user)
            for summary in await self.store.summaries(ids)
            if (place := await self._place(summary.id))
        ]

    async def _thread(self, summary: Summary, place: Place, person: Person, user: str) -> _Row:
        """They may have left its channel since, and then see only words of their own."""
        sees = summary.owner == person.id or await self.slack.directory.sees(user, place.channel)
        details = f"{_STATES.get(summary.status, summary.status)} · {summary.team}"
        return _Row(summary.title if sees else "", details, self.slack.link(place))

    async def _recipes(self, person: Person) -> list[_Row]:
        """Without their tasks, which may have been written in a private channel."""
        return [
            _Row(
                saved.recipe.name,
                f"saved by {saved.recipe.saved_by} · inputs: {'; '.join(saved.inputs) or 'none'}",
            )
            for saved in sorted(await self.recipes.all(), key=lambda each: each.saver != person.id)
            if is_admitted(saved.team, person)
        ]

    async def _schedules(self, person: Person) -> list[_Row]:
        return [
            _Row(each.name, each.in_words)
            for each in await self.schedules.all()
            if each.state.owner and each.state.owner.id == person.id
        ]

    async def _place(self, conversation: str) -> Place | None:
        follower = await self.store.records.get(channel_kind(self.slack.name), conversation)
        return decode(Ledger, follower.value).place if follower else None


def _list(heading: str, rows: Sequence[_Row], if_empty: str, hint: str = "") -> list[Json]:
    header = {"type": "header", "text": {"type": "plain_text", "text": heading}}
    if not rows:
        return [header, _rich(_line(_text(if_empty)))]
    items = [_item(row) for row in rows[:MAX_ROWS]]
    more = f"And {len(rows) - MAX_ROWS:,} more. " if len(rows) > MAX_ROWS else ""
    closing = [_line(_text(f"{more}{hint}".strip(), italic=True))] if more or hint else []
    return [
        header,
        _rich({"type": "rich_text_list", "style": "bullet", "elements": items}, *closing),
    ]


def _item(row: _Row) -> Json:
    """The link has words of ours, so that nobody's text can pose as its address."""
    name = one_line(row.name, _MAX_TITLE_CHARACTERS) or "A request"
    details = _text(f"\n{one_line(row.details, 400)}{' · ' if row.link else ''}")
    link = [{"type": "link", "url": row.link, "text": "Open the thread"}] if row.link else []
    return _line(_text(name, bold=True), details, *link)


def _rich(*elements: Json) -> Json:
    return {"type": "rich_text", "elements": list(elements)}


def _line(*elements: Json) -> Json:
    return {"type": "rich_text_section", "elements": list(elements)}


def _text(text: str, **style: bool) -> Json:
    return {"type": "text", "text": text, **({"style": style} if style else {})}
