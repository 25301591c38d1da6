"""What the contract suite needs of a platform. `slack/driver.py` is one such driver."""

from dataclasses import dataclass, field
from typing import Any, Protocol


@dataclass(frozen=True)
class Seen:
    """A message of the bot's, as a person sees it."""

    text: str
    """With its footer, code between fences, and no other markup."""
    author: str | None
    """The agent, if it is not the bot itself."""
    buttons: tuple[str, ...]
    files: dict[str, bytes]
    raw: Any = field(repr=False, compare=False)
    """The driver's own. It keeps the buttons that the message had when it was seen."""


class User(Protocol):
    id: str
    """As a team file names them."""
    mention: str
    told: list[str]
    """What the bot told them in private or, where the platform cannot, in a reply."""
    given: dict[str, bytes]
    """The files that the bot sent to them alone."""

    async def command(self, text, *, team=None, channel=None) -> None: ...

    async def ask(self, text, *, files=None, thread=None, channel=None):
        """Mentions the bot. Returns the thread in which it should work."""

    async def say(self, text, *, files=None, thread=None, channel=None, to=None):
        """With no mention of the bot, but one of the user `to`. Returns the thread under it."""

    async def click(self, message: Seen, label: str) -> list[str] | None:
        """Returns what the boxes hold, if a form opened."""

    async def submit(self, *typed: str) -> None:
        """Fills in the form that they last opened. A refusal counts as `told`."""


class Chat(Protocol):
    """An async context manager around a local server, with rate limits that run fast."""

    name: str
    settings: dict[str, Any]
    channel: str
    """The id of the usual one, as settings name it."""
    ada: User
    bob: User
    limit: int
    """More characters than one message holds."""
    needs_web: bool
    """Without a web server, `connected` is given the ServeOptions in place of an address."""
    throttled: int
    calls: int
    mischief: list[str]
    """Pings of anyone but a person who asked, link previews, and malformed requests."""

    def hurry(self, monkeypatch) -> None:
        """Makes a bot in this process pace itself by the server's fast clock."""

    async def connected(self, replicas: list[str]) -> None:
        """Waits until the bots that serve at these addresses can be reached."""

    def add_channel(self) -> str: ...

    def threads(self) -> list:
        """Those that the bot has posted in, oldest first."""

    def seen(self, thread=None) -> list[Seen]:
        """Without a thread, what stands in the usual channel itself."""

    async def deliver_again(self) -> None:
        """The latest message from a person."""

    def fault(self, how, containing):
        """For the next post with that text: "fail", "throttle", "refuse", or "lose" or "hold" its
        reply. Returns a function that says whether it has struck."""

    def set_outage(self, is_down: bool) -> None:
        """The API fails, while events still arrive."""

    def refuse_uploads(self) -> None: ...

    def close_channel(self) -> None:
        """Nothing more can be posted in the usual channel or its threads."""

    def delete(self, message: Seen) -> None: ...
