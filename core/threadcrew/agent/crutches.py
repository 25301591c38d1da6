"""All that is done differently for a small model. No other model meets any of it."""

from dataclasses import dataclass

from threadcrew.models.profile import Profile
from threadcrew.sandbox.interface import OFFICE_PACKAGES


@dataclass(frozen=True)
class Crutches:
    may_ask: bool = True
    chooses_language: bool = True
    unlisted_packages: tuple[str, ...] = ()
    hears_of_charts: bool = True
    reviews_diffs: bool = True
    gets_databases_beside_a_file: bool = True
    may_go_on: bool = True
    """After a program has run, it may give another."""
    sees_library_frames: bool = True
    is_reminded_of_the_task: bool = False
    is_warned_of_tables: bool = False
    stops_after_code: bool = False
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
    hears_of_charts=False,  # Told when not to draw one, it always does.
    reviews_diffs=False,
    gets_databases_beside_a_file=False,  # Its prompt for a file stays as short as it can be.
    may_go_on=False,
    sees_library_frames=False,  # They are most of a traceback, and slow to read on a CPU.
    is_reminded_of_the_task=True,  # It forgets the task for what it read last: a file or an output.
    is_warned_of_tables=True,  # It takes the top row for the top total, and an index for a rank.
    stops_after_code=True,  # It goes on to invent the output, and later believes it.
    answer_tokens=150,  # It rambles on to whatever limit it has.
    starts_afresh=True,  # It keeps a wrong idea for as long as that is in its prompt.
    runs_cool=True,  # It strays at the temperature that suits a capable model's second try.
)
