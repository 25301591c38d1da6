"""What a model can do. The rest of Threadcrew asks this, and never guesses from a name."""

from dataclasses import dataclass

SMALL_WINDOW = 8192


@dataclass(frozen=True, kw_only=True)
class Profile:
    window: int
    """In tokens."""
    max_reply: int | None = None
    """The most tokens that one reply may have, where that is known."""
    takes_actions: bool = False
    """It calls tools well enough to work in steps. Any other gives its code in fences."""
    sees_images: bool = False
    reasons: bool = False
    """It may think before it answers, and the thinking counts towards the reply's limit."""
    caches: bool = False
    """Its provider charges less for the start of a prompt that it has seen before."""
    is_small: bool = False
    """It needs short prompts, few choices and a fresh start when it is stuck."""

    @classmethod
    def of(cls, known: "Profile | int") -> "Profile":
        """Of some models only the window is known."""
        if isinstance(known, Profile):
            return known
        return cls(window=known, is_small=known <= SMALL_WINDOW)
