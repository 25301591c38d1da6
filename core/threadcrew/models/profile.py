"""What a model can do. The rest of Threadcrew asks this, and never guesses from a name."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

SMALL_WINDOW = 8192
SMALL_PARAMETERS = 5_000_000_000

Claims = Mapping[str, Any]
"""What one source says, by the names of a Profile's fields. None says nothing."""

CAPABLE: Claims = {
    "window": 128_000,
    "calls_tools": True,
    "sees_images": False,  # A model that is blind to a picture may describe it all the same.
    "reasons": True,
    "caches": False,
}


class Source(StrEnum):
    """The most trusted first. A model's answers only ever take abilities away."""

    ANSWERS = "its answers"
    SETTINGS = "the settings"
    SERVER = "the server"
    TABLE = "litellm's table"
    ASSUMED = "assumed"


@dataclass(frozen=True, kw_only=True)
class Profile:
    window: int
    """In tokens."""
    max_reply: int | None = None
    """The most tokens that one reply may have, where that is known."""
    calls_tools: bool = True
    """Its server takes tools and returns calls. Any other is told of tools in its prompt."""
    takes_actions: bool = False
    """It calls tools well enough to work in steps. Any other gives its code in fences."""
    sees_images: bool = False
    reasons: bool = False
    """It may think before it answers, and the thinking counts towards the reply's limit."""
    caches: bool = False
    """Its provider charges less for the start of a prompt that it has seen before."""
    is_small: bool = False
    """It needs short prompts, few choices and a fresh start when it is stuck."""
    user_after_tool: bool = True
    """Its chat template lets a user's turn follow a tool's result."""
    sources: Mapping[str, Source] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, known: "Profile | int") -> "Profile":
        """Of some models only the window is known."""
        if isinstance(known, Profile):
            return known
        return cls(window=known, is_small=known <= SMALL_WINDOW)


class Knowledge:
    """What each source says of one model, and the profile that comes of it."""

    def __init__(self, claims: Mapping[Source, Claims]) -> None:
        self._claims = {source: dict(claims.get(source, {})) for source in Source}
        self._claims[Source.ASSUMED] = {**CAPABLE, **self._claims[Source.ASSUMED]}
        self.profile = self._combined()
        self.has_called = False
        """It has returned a proper tool call, so no later slip says that it cannot."""
        self.went_without_tools = False
        """Its last call that had tools was answered only once they were left out."""

    def add(self, source: Source, claims: Claims) -> None:
        self._claims[source].update(claims)
        self.profile = self._combined()

    def correct(self, claims: Claims) -> Claims:
        """Takes and returns only what is less than before, so that corrections come to an end."""
        known = vars(self.profile)
        less = {n: value for n, value in claims.items() if known[n] is None or value < known[n]}
        self.add(Source.ANSWERS, less)
        return less

    def _combined(self) -> Profile:
        parts, sources = {}, {}
        for source in reversed(Source):
            for name, value in self._claims[source].items():
                if value is not None:
                    parts[name], sources[name] = value, source
        if not parts.get("is_small"):
            parts["is_small"] = parts["window"] <= SMALL_WINDOW
            sources["is_small"] = sources["window"]
        takes_actions = parts["calls_tools"] and not parts["is_small"]
        return Profile(**parts, takes_actions=takes_actions, sources=sources)
