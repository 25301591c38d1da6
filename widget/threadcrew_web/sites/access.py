"""Access for the visitors of one site."""

import logging
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from fastapi import Request

from threadcrew.adapters import ENTRY_POINT_GROUP
from threadcrew.conversation.events import Event
from threadcrew.crew.crew import Crew
from threadcrew.errors import (
    AlreadySettled,
    InvalidInput,
    NotAllowed,
    NotFound,
    OverLimit,
    SetupError,
    ThreadcrewError,
)
from threadcrew.inbound.followers import ChannelFollower, Destination
from threadcrew.inbound.reception import InboundMessage, Reception
from threadcrew.inbound.user_proxy import is_admitted
from threadcrew.settings.web import Site, SiteLimits
from threadcrew.store.interface import NoFile, Store, StoreError
from threadcrew.teams.library import TeamLibrary
from threadcrew.teams.people import Person
from threadcrew.teams.team import Team
from threadcrew.text import suggestion
from threadcrew.tools import knowledge
from threadcrew.tools.knowledge.words import terms_of
from threadcrew_web.access import TIMEZONE_HEADER, bearer_token
from threadcrew_web.bodies import NewConversation, NewMessage
from threadcrew_web.failures import Unauthenticated
from threadcrew_web.sites import history
from threadcrew_web.sites.teams import knowing_only, knowledge_of, under_staff
from threadcrew_web.sites.uploads import uploading
from threadcrew_web.sites.view import is_anyones_to_read, visitor_view
from threadcrew_web.sites.visitors import Identities, Rights, rights_of

log = logging.getLogger(__name__)

UNAVAILABLE = "The chat is not available just now. Try again later."
OVER_LIMIT = "The usage limit is reached."
NO_SUCH_TEAM = "This page asks for a team that the site does not have. Please tell its owner."
NOT_YOURS = "That is for someone else to decide."


class Refused(NotAllowed):
    """The site's own refusal, which is worded for visitors. The core's may name staff."""


class SiteAccess:
    def __init__(
        self,
        crew: Crew,
        store: Store,
        teams: TeamLibrary,
        reception: Reception,
        name: str,
        site: Site,
        limits: SiteLimits | None,
    ) -> None:
        self.crew, self.store, self.teams, self.reception = crew, store, teams, reception
        self.name, self.site = name, site
        self.identities = Identities(self.store.records, name, site, limits)
        patterns = (re.escape(each).replace(r"\*", r"[a-z0-9.-]+") for each in site.origins)
        self.origins = "|".join(patterns) or "(?!)"
        """A regular expression."""
        self._searches = set(map(knowledge.tool_name, crew.settings.knowledge))
        self._staff: ChannelFollower | None = None
        if site.staff_channel:
            destination = Destination(channel=site.staff_channel, shows="approvals")
            self._staff = ChannelFollower(destination=destination)

    def check_setup(self) -> None:
        """Raises SetupError now for what every visitor would run into."""
        platform = (self.site.staff_channel or "").partition(":")[0]
        if platform and platform not in (known := entry_points(group=ENTRY_POINT_GROUP).names):
            raise SetupError(
                f"sites.{self.name}.staff_channel: no platform {platform!r} is registered. "
                f"{suggestion(platform, known - {'web'})}"
            )
        for name in self.site.teams:
            try:
                team = self._team(name)
                for pages in knowledge_of(team, self.crew.settings):
                    if not (folder := self.crew.settings.knowledge[pages].folder).is_dir():
                        raise SetupError(f"There is no folder {folder}. Correct knowledge.{pages}.")
            except ThreadcrewError as error:
                raise SetupError(f"sites.{self.name}: {error}") from None
            if team.runs_code and self.site.run_code == "nobody":
                raise SetupError(
                    f"sites.{self.name}: the team {name} runs code, which this site allows nobody. "
                    'Set its run_code to "signed_in" or "everyone", or take the team off its list.'
                )

    def admit(self, request: Request) -> None:
        """A browser names the page's origin, except when it reads from that origin itself."""
        origin = request.headers.get("origin")
        if origin is None and request.method == "GET" and self.site.origins:
            return
        if not re.fullmatch(self.origins, origin or ""):
            raise Refused(
                f"This page's origin is not among those of the site {self.name!r}. "
                f"Add it to `origins` under [sites.{self.name}]."
            )

    async def identify(self, request: Request) -> Person:
        self.admit(request)
        visitor = await self.identities.visitor(bearer_token(request), self.address(request))
        return visitor.in_zone(request.headers.get(TIMEZONE_HEADER))

    def address(self, request: Request) -> str:
        """uvicorn has put a trusted proxy's word in the connection's place."""
        address = request.client.host if request.client else ""
        if address not in request.headers.get("x-forwarded-for", address):
            _warn_of_untrusted_proxy()
        return address

    def rights(self, visitor: Person) -> Rights:
        return rights_of(visitor, self.site)

    def teams_for(self, visitor: Person) -> list[Team]:
        """Read afresh each time, since an edit to a team's file needs no restart."""
        try:
            teams = [self._team(name) for name in self.site.teams]
        except NotFound as error:
            raise SetupError(f"sites.{self.name}: {error}") from None
        run_code = self.rights(visitor).run_code
        return [it for it in teams if is_admitted(it, visitor) and (run_code or not it.runs_code)]

    async def visible(self, id: str, to: Person) -> bool:
        with suppress(NotFound):
            return (await self.store.conversation(id)).owner == to.id
        return False

    def may_upload(self, caller: Person) -> bool:
        return self.rights(caller).upload

    def check_may_approve(self, caller: Person) -> None:
        if not self.rights(caller).approve:
            raise Refused(NOT_YOURS)

    async def file(self, conversation: str, sha256: str, to: Person) -> bytes:
        may_read_results = self.rights(to).approve
        if not (
            may_read_results or is_anyones_to_read(sha256, await self.crew.events(conversation))
        ):
            raise NoFile
        return await self.crew.file(conversation, sha256)

    def show(self, event: Event, to: Person) -> dict[str, Any]:
        return visitor_view(event, to, self.rights(to), self._searches)

    def explain(self, error: ThreadcrewError, to: Person) -> ThreadcrewError:
        rights = self.rights(to)
        match error:
            case _ if rights.see_errors:
                return error
            case OverLimit():
                hidden = OverLimit(OVER_LIMIT, error.retry_at, first=error.first)
                return error if rights.see_cost else hidden
            case Refused() | Unauthenticated() | InvalidInput() | NotFound() | AlreadySettled():
                return error
            case NotAllowed():
                return Refused(NOT_YOURS)
            case StoreError():
                return error  # It is reworded for everyone but the operator.
            case _:
                log.warning("A visitor to %s was turned away. %s", self.name, error)
                return ThreadcrewError(UNAVAILABLE)

    async def start(self, body: NewConversation, by: Person, *, for_staff: bool = False) -> str:
        if body.team and body.team.casefold() not in map(str.casefold, self.site.teams):
            raise Refused(NO_SUCH_TEAM)
        async with self._taking(body, by, body.team) as message:
            id = await self.reception.begin(replace(message, for_staff=for_staff))
        await history.remember(self.store.records, by, id)
        return id

    async def say(self, conversation: str, body: NewMessage, by: Person) -> None:
        team = (await self.store.conversation(conversation)).team
        async with self._taking(body, by, team) as message:
            await self.reception.receive(conversation, message)
        await history.remember(self.store.records, by, conversation)

    @asynccontextmanager
    async def _taking(
        self, body: NewMessage, by: Person, team_name: str | None
    ) -> AsyncIterator[InboundMessage]:
        """Every message names the staff, as the site may have had none when the first was sent."""
        await self.teams.refresh()
        team = self._chosen(team_name, by)
        if body.files and not self.may_upload(by):
            raise Refused("This site takes no files from you. Send the message without them.")
        files, quoted = await body.contents(), await self._looked_up(team, body.text)
        async with uploading(self.store.records, by, sum(map(len, files.values()))):
            yield InboundMessage(by, body.text, files, body.key, team, quoted, post_to=self._staff)

    def _team(self, name: str) -> Team:
        team = knowing_only(self.teams.get(name), self.name)
        return under_staff(team, self.site.staff_channel) if self.site.staff_channel else team

    def _chosen(self, name: str | None, visitor: Person) -> Team:
        for team in self.teams_for(visitor):
            if name is None or name.casefold() == team.name.casefold():
                return team
        raise Refused("That team is not open to you here. Start a new conversation.")

    async def _looked_up(self, team: Team, question: str) -> str:
        """Searching first saves a model call, and serves a model that cannot call tools."""
        if not terms_of(question):  # Such as a greeting.
            return ""
        settings = self.crew.settings
        searched = (settings.knowledge[name] for name in knowledge_of(team, settings))
        return "\n\n".join([await knowledge.search(pages, question) for pages in searched])


@cache
def _warn_of_untrusted_proxy() -> None:
    log.warning(
        "A request came with X-Forwarded-For from an address that is not trusted. If you have a "
        "proxy, add it to THREADCREW_TRUSTED_PROXIES, or all visitors share one address's quota."
    )
