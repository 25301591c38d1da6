"""The two ways to try a task: a whole run of the team, and one reply of its bare model."""

import hashlib
import json
import time
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Protocol

from threadcrew.access.quotas import Quotas
from threadcrew.agent.prompts.history import told
from threadcrew.agent.replies.code import find_code
from threadcrew.agent.replies.fences import fenced
from threadcrew.agent.replies.reasoning import (
    CUT_OFF_THINKING,
    split_reasoning,
    was_cut_off_thinking,
)
from threadcrew.conversation import events as ev
from threadcrew.conversation.fold import fold
from threadcrew.conversation.next_step import next_step
from threadcrew.conversation.steps import Finish
from threadcrew.crew.crew import YOU, Crew, run_message
from threadcrew.crew.responder import ASSENT, Result
from threadcrew.effects.asking import reply_tokens
from threadcrew.errors import InvalidInput, ThreadcrewError
from threadcrew.evaluation.company import OPERATOR, Situation
from threadcrew.evaluation.results import Score, Solver
from threadcrew.evaluation.scoring import Examiner, Work
from threadcrew.evaluation.task import Task
from threadcrew.inbound.reception import InboundMessage
from threadcrew.languages import as_argument, is_test_file
from threadcrew.models.interface import Model, ModelRequest, PromptTooLong, Usage
from threadcrew.models.profile import Profile
from threadcrew.settings import Settings
from threadcrew.teams.agents import Agent
from threadcrew.teams.people import Person
from threadcrew.teams.team import Team
from threadcrew.text import clip
from threadcrew.typed_text import UNDECODED, as_text

_MAX_KEPT_CHARACTERS = 4000


class Contender(Protocol):
    name: Solver

    def digest(self, task: Task) -> str: ...

    async def score(self, task: Task) -> Score:
        """Raises ThreadcrewError for a mishap, such as an outage, that says nothing of the work."""


@dataclass
class WholeTeam:
    crew: Crew
    quotas: Quotas
    team: Team
    examiner: Examiner
    approves_all: bool
    situations: Mapping[str, Situation]
    """By the task's id."""
    is_apart: bool
    """Its runs are in other people's names, in a store that will not be kept."""
    name: Solver = "team"

    def digest(self, task: Task) -> str:
        team = self.team.model_dump(mode="json", exclude_defaults=True)
        known = filter(None, [self.situations[task.id].facts])
        return _digest(task, self.crew.settings.model, team, self.approves_all, *known)

    async def score(self, task: Task) -> Score:
        team, situation = self.team.with_checks(task.checks), self.situations[task.id]
        message = InboundMessage(
            situation.asker, task.text, _files_of(task), None, team, briefing=situation.briefing
        )
        decider = OPERATOR if self.is_apart else YOU
        result = await run_message(self.crew, message, decider, self._approve, _wave_on)
        if await self._was_cut_short(result, situation.asker):
            raise ThreadcrewError(result.reason)
        if self.is_apart and (denied := _denied(result.events)):
            raise InvalidInput(f"{denied} needs approval. Add --yes to give it.")
        # From the log, where code that was pasted into the task's text has become a file too.
        request = next(event for event in result.events if isinstance(event, ev.Message))
        given = await self._contents(result, request.files)
        runs = [event for event in result.events if isinstance(event, ev.ExecutionFinished)]
        deleted = [path for run in runs if run.exit_code == 0 for path in run.deleted]
        files = _with_main(_without(deleted, given) | result.files, _written(result.events), task)
        work = _work(files, runs, result.answer)
        problem = first_problem = await self.examiner.problem_with(work, task)
        if result.receipt.attempts > 1:
            first = await self._first_work(result, task)
            first_problem = await self.examiner.problem_with(first, task)
        return Score(
            task=task.id,
            solver=self.name,
            digest=self.digest(task),
            solved=problem is None,
            solved_at_first=first_problem is None,
            outcome=result.outcome,
            attempts=result.receipt.attempts,
            tokens=result.receipt.tokens,
            usd=result.receipt.usd if result.receipt.is_priced else None,
            seconds=result.receipt.seconds,
            conversation=None if self.is_apart else result.conversation,
            answer=clip(result.answer, _MAX_KEPT_CHARACTERS),
            problem=problem and clip(problem, _MAX_KEPT_CHARACTERS),
        )

    async def _first_work(self, result: Result, task: Task) -> Work:
        """As it stood at the first attempt: one program, or all the steps up to an answer."""
        events = _up_to_first_attempt(result.events)
        state = fold(events)
        runs = [event for event in events if isinstance(event, ev.ExecutionFinished)]
        files = await self._contents(result, state.workspace.values())
        return _work(_with_main(files, _written(events), task), runs, state.active.answer)

    async def _was_cut_short(self, result: Result, asker: Person) -> bool:
        """By a model or a sandbox that broke, or the day's budget, and not by the team's rules."""
        if result.outcome == "stopped":
            return result.reason == await self.quotas.spent_budget(asker)
        return result.outcome == "failed" and not isinstance(
            next_step(fold(result.events[:-1]), self.crew.settings.ceilings), Finish
        )

    def _approve(self, card: ev.ApprovalRequested) -> bool:
        """Unasked, only what cannot have an effect outside the sandbox."""
        return self.approves_all or (card.proposal is not None and not card.hosts)

    async def _contents(self, result: Result, files: Iterable[ev.File]) -> dict[str, bytes]:
        return {file.path: await self.crew.file(result.conversation, file.sha256) for file in files}


@dataclass
class OneShot:
    """The task and its files, with no system message. The reply's code is run once, unchecked."""

    model: Model
    agent: Agent
    examiner: Examiner
    settings: Settings
    name: Solver = "one_shot"

    def digest(self, task: Task) -> str:
        agent = self.agent
        asked = agent.model or self.settings.model, agent.temperature, agent.max_tokens
        unusual = filter(None, [not agent.writes_code and "no code", agent.reasoning_effort])
        return _digest(task, *asked, *unusual, *["files pasted"] * bool(task.files))

    async def score(self, task: Task) -> Score:
        profile = Profile.of(await self.model.prepare(self.agent.model))
        request = ModelRequest(
            messages=(told(_with_files_pasted(task, profile.window)),),
            model=self.agent.model,
            temperature=self.agent.temperature,
            max_tokens=reply_tokens(self.agent, profile),
            reasoning_effort=self.agent.reasoning_effort,
        )
        began = time.monotonic()
        try:
            completion = await self.model.complete(request, lambda text: None)
        except PromptTooLong as error:  # Unlike an outage, it will be no different next time.
            return self._score(task, "", Usage(), time.monotonic() - began, str(error))
        reply, _ = split_reasoning(completion.text)
        work = await self._carried_out(reply, task)
        seconds = time.monotonic() - began
        problem = await self.examiner.problem_with(work, task)
        if problem and was_cut_off_thinking(completion):
            problem = CUT_OFF_THINKING
        return self._score(task, reply, completion.usage, seconds, problem)

    def _score(
        self, task: Task, reply: str, usage: Usage, seconds: float, problem: str | None
    ) -> Score:
        return Score(
            task=task.id,
            solver=self.name,
            digest=self.digest(task),
            solved=problem is None,
            solved_at_first=problem is None,
            attempts=1,
            tokens=usage.tokens,
            usd=usage.usd,
            seconds=round(seconds, 3),
            answer=clip(reply, _MAX_KEPT_CHARACTERS),
            problem=problem and clip(problem, _MAX_KEPT_CHARACTERS),
        )

    async def _carried_out(self, reply: str, task: Task) -> Work:
        given, languages = _files_of(task), self.settings.language_table
        found = find_code(reply, existing=given, languages=languages)
        code = found.files if self.agent.writes_code else ()
        written = {file.path: file.code.encode() for file in code}
        files = _with_main(given | written, list(written), task)
        for file in code:
            if language := languages.of(file.path):
                command = (*language.run, as_argument(file.path))
                ran = await self.examiner.run(command, files, show_value=True)
                crashed = bool(ran.exit_code)
                # Without a result, its words may still be right.
                answer = "" if ran.stdout.strip() and not crashed else reply
                left = _without(ran.deleted, {**files, **ran.changed})
                return Work(left, ran.stdout, answer, crashed)
        return Work(files, reply)


def _with_files_pasted(task: Task, characters: int) -> str:
    """As a person would ask a model in a chat. By names alone, it could not compete."""
    parts = [task.text]
    for name, content in _files_of(task).items():
        parts.append(f"{name} is in the working folder.")
        if (text := as_text(content)) and UNDECODED not in text:
            parts.append(fenced(clip(text, characters // len(task.files))))
    return "\n\n".join(parts)


def _wave_on(request: ev.InputRequested) -> str | None:
    return ASSENT.get(request.kind)


def _denied(events: Sequence[ev.Event]) -> str | None:
    """What the run asked for in vain."""
    ids = {
        e.approval_id for e in events if isinstance(e, ev.ApprovalSettled) and e.decision == "deny"
    }
    for card in events:
        if isinstance(card, ev.ApprovalRequested) and card.approval_id in ids:
            return f"The call of {card.tool_call.name}" if card.tool_call else "Code with a network"
    return None


def _up_to_first_attempt(events: Sequence[ev.Event]) -> Sequence[ev.Event]:
    state = fold(())
    for count, event in enumerate(events):
        if isinstance(event, ev.TurnStarted) and state.active.attempts:
            return events[:count]
        state = fold([event], state)
    return events[:-1]


def _work(files: Mapping[str, bytes], runs: Sequence[ev.ExecutionFinished], answer: str) -> Work:
    """Its output is as an `output` check reads it: of steps, the last that worked and printed."""
    counting = [run for run in runs if not run.step or (run.stdout.strip() and not run.exit_code)]
    if not counting:
        return Work(files, answer, answer)
    return Work(files, counting[-1].stdout, answer, crashed=bool(counting[-1].exit_code))


def _written(events: Sequence[ev.Event]) -> list[str]:
    """The paths of the code that the team wrote, its latest program first."""
    paths: list[str] = []
    for event in reversed(events):
        if isinstance(event, ev.ExecutionFinished):
            paths += (file.path for file in event.code_files)
        elif isinstance(event, ev.ActionFinished | ev.FilesWritten):
            paths += (file.path for file in event.files)
    return paths


def _with_main(files: dict[str, bytes], written: Sequence[str], task: Task) -> dict[str, bytes]:
    """Only a check tells anyone that tests look in main.py, so another name is not wrong."""
    programs = [it for it in written if it.endswith(".py") and it in files and not is_test_file(it)]
    if not programs or "main.py" in (*written, *task.files):
        return files
    return files | {"main.py": files[programs[0]]}


def _without(deleted: Container[str], files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {path: content for path, content in files.items() if path not in deleted}


def _files_of(task: Task) -> dict[str, bytes]:
    try:
        return {name: path.read_bytes() for name, path in task.files.items()}
    except OSError as error:
        raise InvalidInput(f"Cannot read {error.filename}: {error.strerror}.") from None


def _digest(task: Task, *setup: object) -> str:
    facts = asdict(task) | {
        "asked": task.asked and task.asked.model_dump(mode="json"),
        "files": {name: hashlib.sha256(each).hexdigest() for name, each in _files_of(task).items()},
        "checks": [check.model_dump(mode="json", exclude_defaults=True) for check in task.checks],
    }
    for added in ("asked", "right_answer"):  # A task that lacks these keeps its earlier digest.
        if facts[added] is None:
            del facts[added]
    return hashlib.sha256(json.dumps([facts, *setup], sort_keys=True).encode()).hexdigest()
