"""What an evaluation's scores add up to."""

import math
from collections.abc import Sequence

from threadcrew.evaluation.changes import Changes
from threadcrew.evaluation.results import Score
from threadcrew.values import Value


class Totals(Value):
    tasks: int
    solved: int
    solved_at_first: int
    verified: int
    wrongly_verified: int
    """Ended `verified`, and failed the hidden tests."""
    tokens: int
    usd: float | None
    seconds: float

    @classmethod
    def of(cls, scores: Sequence[Score]) -> "Totals":
        verified = [score for score in scores if score.outcome == "verified"]
        priced = [score.usd for score in scores if score.usd is not None]
        is_whole = not any(score.tokens and score.usd is None for score in scores)
        return cls(
            tasks=len(scores),
            solved=sum(score.solved for score in scores),
            solved_at_first=sum(score.solved_at_first for score in scores),
            verified=len(verified),
            wrongly_verified=sum(not score.solved for score in verified),
            tokens=sum(score.tokens for score in scores),
            usd=sum(priced) if priced and is_whole else None,
            seconds=round(sum(score.seconds for score in scores), 3),
        )


class Paired(Value):
    wins: tuple[str, ...]
    """The tasks that the team alone solved."""
    losses: tuple[str, ...]
    p_value: float
    """How often chance would split them as unevenly, either way (an exact sign test)."""

    @classmethod
    def of(cls, pairs: Sequence[tuple[Score, Score]]) -> "Paired":
        wins = tuple(team.task for team, alone in pairs if team.solved and not alone.solved)
        losses = tuple(team.task for team, alone in pairs if alone.solved and not team.solved)
        differing, fewer = len(wins) + len(losses), min(len(wins), len(losses))
        tail = sum(math.comb(differing, count) for count in range(fewer + 1)) / 2**differing
        return cls(wins=wins, losses=losses, p_value=min(1, 2 * tail))


class Report(Value):
    team: Totals
    one_shot: Totals | None = None
    paired: Paired | None = None
    not_scored: tuple[str, ...] = ()
    changes: Changes | None = None

    @classmethod
    def of(
        cls, scores: Sequence[Sequence[Score]], not_scored: Sequence[str], changes: Changes | None
    ) -> "Report":
        """Each task brings the team's score, and then perhaps the one shot's."""
        pairs = [(each[0], each[1]) for each in scores if len(each) > 1]
        return cls(
            team=Totals.of([each[0] for each in scores]),
            one_shot=Totals.of([alone for _, alone in pairs]) if pairs else None,
            paired=Paired.of(pairs) if pairs else None,
            not_scored=tuple(not_scored),
            changes=changes,
        )
