"""How the team's scores differ from those of the last time."""

from collections.abc import Container, Iterable, Mapping

from threadcrew.evaluation.results import Score
from threadcrew.evaluation.right_answers import differ
from threadcrew.values import Value


class Changes(Value):
    newly_failing: tuple[str, ...]
    still_failing: tuple[str, ...]
    """Solved at some time, but neither last time nor now. Repeating a command hides no break."""
    newly_passing: tuple[str, ...]
    changed: tuple[str, ...]
    """With the same score as last time, and another answer."""

    @classmethod
    def of(
        cls, scores: Iterable[Score], last: Mapping[str, Score], once_solved: Container[str]
    ) -> "Changes | None":
        """None if no task had a score before."""
        found: dict[str, list[str]] = {name: [] for name in cls.model_fields}
        pairs = [(last[now.task], now) for now in scores if now.task in last]
        for before, now in pairs:
            if before.solved != now.solved:
                found["newly_passing" if now.solved else "newly_failing"].append(now.task)
            elif not now.solved and now.task in once_solved:
                found["still_failing"].append(now.task)
            elif before.answer != now.answer and differ(before.answer, now.answer):
                found["changed"].append(now.task)
        return cls.model_validate(found) if pairs else None
