"""A bot for any platform: it takes what people do, and shows conversations in their threads."""

import asyncio
from collections.abc import Callable, Coroutine
from datetime import datetime
from typing import Any

from threadcrew.access.scopes import tied
from threadcrew.byte_limit import ByteLimit
from threadcrew.crew.crew import Crew, internals
from threadcrew.engine.leader import as_leader
from threadcrew.engine.sweep import Sweep
from threadcrew.inbound.followers import channel_kind, staff_kind
from threadcrew.inbound.user_proxy import teams_open_to
from threadcrew.store.records import Record
from threadcrew.teams.team import Team
from threadcrew.waiting import first_of
from threadcrew_bots.actions import opens_a_form
from threadcrew_bots.handlers.channels import default_team
from threadcrew_bots.handlers.clicks import ClickHandler
from threadcrew_bots.handlers.inbox import Inbox
from threadcrew_bots.handlers.messages import MessageHandler
from threadcrew_bots.handlers.owners import keep_groups_fresh
from threadcrew_bots.handlers.staff import StaffHandler
from threadcrew_bots.incoming import Arrival, Click, Origin
from threadcrew_bots.notices.notifier import Notifier
from threadcrew_bots.outgoing import Form, Place
from threadcrew_bots.platform import Platform
from threadcrew_bots.presenter.pacing import Pacer
from threadcrew_bots.presenter.presenter import Presenter
from threadcrew_bots.presenter.staff_presenter import StaffPresenter
from threadcrew_bots.threads import Threads

FILE_BYTES = 50 * 2**20
"""Of files in memory on their way from the platform, and as much on their way to it."""


class Bot:
    """Any process may `receive` and `click`. Of all that `run`, one at a time does the work."""

    opens_a_form = staticmethod(opens_a_form)

    def __init__(self, crew: Crew, platform: Platform) -> None:
        parts = internals(crew)
        self._crew, self._platform, self._pacer = crew, platform, Pacer()
        self._store, self._teams, self._schedules = parts.store, parts.teams, parts.schedules
        reception, log, recipes = parts.reception, parts.log, parts.recipes
        staff = StaffHandler(crew.settings, platform, parts.records, parts.handoffs)
        self._messages = MessageHandler(
            crew,
            platform,
            parts.records,
            parts.teams,
            reception,
            log,
            recipes,
            parts.schedules,
            parts.notes,
            staff,
            ByteLimit(FILE_BYTES),
        )
        self._sending = ByteLimit(FILE_BYTES)
        self._clicks = ClickHandler(crew, platform, reception, log, recipes, parts.store, staff)
        self._inbox = Inbox(crew.settings, parts.records, platform, self._handle)
        self._showing = Sweep(parts.records, channel_kind(platform.name), self._show)
        self._showing_staff = Sweep(parts.records, staff_kind(platform.name), self._show_staff)
        self._notifier = Notifier(parts.store, platform, self._pacer)

    async def receive(self, arrival: Arrival) -> None:
        """Stores it, if it is for us. Acknowledge it only once this has returned."""
        await self._inbox.receive(arrival)

    async def hold(self, arrival: Arrival) -> None:
        """Keeps a half-made request for an hour, while its sender fills in a form."""
        await self._inbox.hold(arrival)

    async def held(self, id: str) -> Arrival | None:
        return await self._inbox.held(id)

    async def places(self) -> dict[Place, datetime]:
        """Where conversations go on, with when each last took a message. The latest come first.

        Whatever was written there in the last three days can safely be received again.
        """
        records, name = self._store.records, self._platform.name
        ties = (
            await Threads(records, name).all() + await Threads(records, name, of_staff=True).all()
        )
        ties.sort(key=lambda tie: tie.heard_at, reverse=True)
        return {tie.place: tie.heard_at for tie in ties}

    async def teams(self, origin: Origin) -> list[Team]:
        """Those open to that person there, the default first. Raises NotAllowed."""
        person = tied(self._crew.settings, await self._platform.person(origin))
        teams = await teams_open_to(self._teams, person)
        default = default_team(self._crew.settings, self._platform, origin).casefold()
        return sorted(teams, key=lambda team: team.name.casefold() != default)

    async def click(self, click: Click) -> Form | str | None:
        """A form to open, a refusal in plain text for that person alone, or None for done."""
        answer = await self._clicks.handle(click)
        self._showing.nudge()
        return answer

    async def run(self, beside: Callable[[], Coroutine[Any, Any, object]] | None = None) -> None:
        """Runs until cancelled or `beside` ends, which is for what one process alone may hold.

        A platform's rate limits are shared by all threads, so one process paces them all.
        """

        async def work() -> None:
            await first_of(self._sweep(), beside() if beside else asyncio.Event().wait())

        await as_leader(self._store, self._platform.name, work)

    async def _sweep(self) -> None:
        async with asyncio.TaskGroup() as sweeps:
            sweeps.create_task(self._inbox.sweep.run())
            sweeps.create_task(self._showing.run())
            sweeps.create_task(self._showing_staff.run())
            sweeps.create_task(self._notifier.sweep.run())
            sweeps.create_task(keep_groups_fresh(self._schedules, self._platform))

    async def _handle(self, arrival: Arrival) -> None:
        await self._messages.handle(arrival)
        self._showing.nudge()

    async def _show_staff(self, follower: Record) -> None:
        await StaffPresenter(
            self._store, self._platform, self._pacer, self._sending, follower
        ).catch_up()

    async def _show(self, follower: Record) -> None:
        await self._notifier.follow(follower)
        await Presenter(
            self._crew, self._store, self._platform, self._pacer, self._sending, follower
        ).catch_up()
        self._notifier.nudge(follower.name)
