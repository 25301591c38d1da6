"""Takes contenders through the tasks that have no score yet."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence

from threadcrew.errors import InvalidInput, ThreadcrewError
from threadcrew.evaluation.changes import Changes
from threadcrew.evaluation.report import Report
from threadcrew.evaluation.results import ResultsFile, Score, Solver
from threadcrew.evaluation.solvers import Contender
from threadcrew.evaluation.task import Task
from threadcrew.waiting import cancel_all

MAX_FAILURES_IN_A_ROW = 3

Observer = Callable[[Task, Contender, Score | ThreadcrewError], None]


class Evaluation:
    def __init__(
        self, tasks: Sequence[Task], contenders: Sequence[Contender], results: ResultsFile
    ) -> None:
        self._results = results
        self._digests = {task.id: [each.digest(task) for each in contenders] for task in tasks}
        # On from the last score, so that tasks which always fail do not hold up the others.
        begun = (n for n, each in enumerate(self._digests.values()) if any(map(results.get, each)))
        last = max(begun, default=0)
        self.to_do = [
            (task, contender)
            for task in (*tasks[last:], *tasks[:last])
            for contender, digest in zip(contenders, self._digests[task.id], strict=True)
            if not results.get(digest)
        ]
        # Where an edit was undone, an older score holds again, and so becomes the last.
        for score in self.team_scores().values():
            if results.last_time.get(score.task, score).digest != score.digest:
                results.add(score)
        # For each contender, since one shots still succeed once the team's budget is spent.
        self._failures_in_a_row: Counter[Solver] = Counter()

    async def run(self, jobs: int, observe: Observer) -> None:
        """A task that was cut short is left for next time. Several in a row end the evaluation."""
        waiting = iter(self.to_do)

        async def work() -> None:
            for task, contender in waiting:
                observe(task, contender, await self._score(task, contender))
                if max(self._failures_in_a_row.values(), default=0) >= MAX_FAILURES_IN_A_ROW:
                    return

        workers = [asyncio.create_task(work()) for _ in range(jobs)]
        try:
            await asyncio.gather(*workers)
        finally:
            await cancel_all(workers)

    def report(self) -> Report:
        """Of the tasks for which every contender has a score, so that the totals compare."""
        scores, not_scored = [], []
        for id, digests in self._digests.items():
            found = [score for digest in digests if (score := self._results.get(digest))]
            if len(found) == len(digests):
                scores.append(found)
            else:
                not_scored.append(id)
        last, once_solved = self._results.last_time, self._results.once_solved
        changes = Changes.of(self.team_scores().values(), last, once_solved)
        return Report.of(scores, not_scored, changes)

    def team_scores(self) -> dict[str, Score]:
        found = (self._results.get(digests[0]) for digests in self._digests.values())
        return {score.task: score for score in found if score}

    async def _score(self, task: Task, contender: Contender) -> Score | ThreadcrewError:
        try:
            score = await contender.score(task)
        except InvalidInput as error:
            return error
        except ThreadcrewError as error:
            self._failures_in_a_row[contender.name] += 1
            return error
        self._failures_in_a_row[contender.name] = 0
        await asyncio.to_thread(self._results.add, score)
        return score
