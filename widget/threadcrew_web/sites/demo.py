"""The `demo` site. Its visitors may run code, so it is careful about where they come from."""

import re
from dataclasses import replace
from typing import Literal

from fastapi import Request

from threadcrew.crew.crew import Crew
from threadcrew.inbound.reception import Reception
from threadcrew.settings.web import DEMO_SITE, Site
from threadcrew.store.interface import Store
from threadcrew.teams.library import TeamLibrary
from threadcrew.teams.people import Person
from threadcrew.teams.team import Team
from threadcrew_web.sites.access import Refused, SiteAccess
from threadcrew_web.sites.visitors import Rights

DemoReach = Literal["off", "local", "shared"]
"""`local` serves this machine only. `shared` adds `demo_hosts` and accepts a proxy."""

_LOOPBACK_NAMES = (r"localhost", r"127(\.\d{1,3}){3}", r"\[::1\]")
_PROXY_HEADERS = (
    "forwarded",
    "via",
    "x-forwarded-for",
    "x-forwarded-host",
    "x-forwarded-proto",
    "x-real-ip",
)
_HOW_TO_SHARE = (
    "To share the demo with people you trust, add the name that they use to "
    "THREADCREW_DEMO_HOSTS and start the server with `--demo`."
)
_GREETING = (
    "What should the team work on?\n"
    "Describe a task. The team writes the code and asks before running it in a sandbox."
)
_SUGGESTIONS = (
    "Print the sum of the primes below 100",
    "Plot a sine wave from 0 to 10",
    "Print the first 15 Fibonacci numbers",
)


class DemoAccess(SiteAccess):
    """Its visitor is the operator or a colleague, who may do all that a visitor can."""

    def __init__(
        self, crew: Crew, store: Store, teams: TeamLibrary, reception: Reception, reach: DemoReach
    ) -> None:
        site = Site(
            heading="Threadcrew",
            greeting=_GREETING,
            suggestions=_SUGGESTIONS,
            teams=(crew.settings.default_team,),
            run_code="everyone",
            uploads="everyone",
            show_cost="everyone",
        )
        super().__init__(crew, store, teams, reception, DEMO_SITE, site, limits=None)
        self._shared = reach == "shared"
        listed = crew.settings.demo_hosts if self._shared else ()
        names = "|".join([*_LOOPBACK_NAMES, *(re.escape(name.strip()) for name in listed)])
        self._host = rf"(?i:{names})(:\d+)?"
        self.origins = rf"https?://{self._host}"

    def admit(self, request: Request) -> None:
        """Refuse other sites' pages, a name rebound to this machine, and an unexpected proxy."""
        if not self._shared and _came_through_proxy(request):
            raise Refused(f"The demo does not answer through a proxy. {_HOW_TO_SHARE}")
        if not re.fullmatch(self._host, request.headers.get("host", "")):
            raise Refused(f"The demo does not answer to this host name. {_HOW_TO_SHARE}")
        origin = request.headers.get("origin")
        if origin is not None and not re.fullmatch(self.origins, origin):
            raise Refused(f"The demo does not answer pages from this origin. {_HOW_TO_SHARE}")

    def rights(self, visitor: Person) -> Rights:
        return replace(super().rights(visitor), see_errors=True)

    def _team(self, name: str) -> Team:
        return self.teams.get(name)


def _came_through_proxy(request: Request) -> bool:
    """A bare nginx adds no header, but has long spoken HTTP/1.0, which no browser does."""
    is_announced = any(header in request.headers for header in _PROXY_HEADERS)
    return is_announced or request.scope["http_version"] == "1.0"
