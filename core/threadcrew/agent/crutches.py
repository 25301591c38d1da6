"""All that is done differently for a small model. No other model meets any of it."""

from dataclasses import dataclass

from threadcrew.models.profile import Profile
from threadcrew.sandbox.interface import OFFICE_PACKAGES


@dataclass(frozen=True)
class Crutches:
    may_ask: bool = True
    chooses_language: bool = True
    unlisted_packages: tuple[str, ...] = ()
    reviews_diffs: bool = True
    gets_databases_beside_a_file: bool = True
    may_go_on: bool = True
    """After a program has run, it may give another."""
    answer_tokens: int | None = None
    starts_afresh: bool = False
    runs_cool: bool = False

    @staticmethod
    def of(profile: Profile) -> "Crutches":
        return _SMALL if profile.is_small else Crutches()


_SMALL = Crutches(
    may_ask=False,  # Told that it may, it answers a task by asking it back.
    chooses_language=False,  # Offered a choice, it takes the wrong one.
    # Each name distracts, and a preview names its reader.
    unlisted_packages=("openpyxl", "pypdf", *OFFICE_PACKAGES),
    reviews_diffs=False,
    gets_databases_beside_a_file=False,  # Its prompt for a file stays as short as it can be.
    may_go_on=False,
    answer_tokens=150,  # It rambles on to whatever limit it has.
    starts_afresh=True,  # It copies a failed reply for as long as that is in its prompt.
    runs_cool=True,  # It strays at the temperature that suits a capable model's second try.
)
