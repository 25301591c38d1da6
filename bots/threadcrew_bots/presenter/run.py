"""A run's events, read as what its agents said and the steps that they took."""

from collections.abc import Sequence
from dataclasses import dataclass

from threadcrew.agent.replies.edits import as_edited
from threadcrew.conversation import events as ev
from threadcrew.display import kept_files, without_code

Result = ev.ExecutionFinished | ev.ToolFinished | ev.ActionFinished | ev.CheckFinished


@dataclass
class Speech:
    """An agent's message, and what has become of it so far."""

    message: ev.Message
    turn: ev.TurnFinished
    request: ev.InputRequested | None = None
    """The first to be put to a person while these were the latest words."""
    failed_a_check: bool = False
    is_followed: bool = False
    """The run went on to another turn, or to a person. Until then it may be the last word."""

    @property
    def prose(self) -> str:
        return without_code(self.message.text, self.turn.proposal)

    @property
    def is_a_question(self) -> bool:
        asked = self.request
        return asked is not None and asked.kind == "question" and asked.text in self.message.text

    @property
    def is_judged(self) -> bool:
        return self.request is not None and self.request.kind in ("sign_off", "feedback", "speaker")

    @property
    def ends_a_turn(self) -> bool:
        return not (self.turn.tool_calls or self.is_a_question)


@dataclass
class Step:
    start: ev.ApprovalRequested | ev.CheckStarted | Result
    speech: Speech | None = None
    """What its agent said in asking for it."""
    settled: ev.ApprovalSettled | None = None
    result: Result | None = None

    @property
    def is_allowed(self) -> bool:
        if isinstance(self.start, ev.ApprovalRequested):
            return self.settled is not None and self.settled.decision == "approve"
        return True

    @property
    def is_code(self) -> bool:
        return isinstance(self.start, ev.ApprovalRequested) and self.start.proposal is not None

    @property
    def needs_a_person(self) -> bool:
        """False where it has no card, or a policy approved that."""
        if self.settled and self.is_allowed:
            return self.settled.person_id is not None
        return isinstance(self.start, ev.ApprovalRequested)

    @property
    def problem(self) -> str | None:
        """What it said went wrong, which may be nothing. None unless it failed."""
        match self.result:
            case ev.ExecutionFinished() as ran if ran.exit_code or ran.limit or ran.needs:
                return ran.stderr.strip() or ran.stdout.strip()
            case ev.ToolFinished(failed=True, text=text):
                return text.strip()
            case ev.CheckFinished(passed=False, detail=detail):
                return detail.strip()
            case ev.ActionFinished(failed=True):
                return ""
            case _:
                return None


class Run:
    def __init__(self, events: Sequence[ev.Event]) -> None:
        """`events` go from its `run_started` on."""
        assert isinstance(events[0], ev.RunStarted)
        self.events, self.started = events, events[0]
        self.end = events[-1] if isinstance(events[-1], ev.RunFinished) else None
        self.speeches: dict[int, Speech] = {}
        self.steps: dict[int, Step] = {}
        """Like `speeches`, by the `seq` of the event that each begins with."""
        self.answers = {each.request_id: each for each in events if isinstance(each, ev.InputGiven)}
        self._read_speeches()
        self._read_steps()

    @property
    def task(self) -> ev.Message:
        return next(event for event in self.events if isinstance(event, ev.Message))

    @property
    def last(self) -> ev.Event:
        """People may write at any time, and it changes nothing about the step that is open."""
        return next(
            event
            for event in reversed(self.events)
            if not (isinstance(event, ev.Message) and event.role == "user")
        )

    @property
    def is_at_work(self) -> bool:
        return not isinstance(self.last, ev.ApprovalRequested | ev.InputRequested | ev.RunFinished)

    @property
    def is_a_discussion(self) -> bool:
        return any(len(team.speakers) > 1 for team in self.started.team.with_subteams())

    @property
    def has_new_work(self) -> bool:
        """False for a recipe that needed no repair, whose code everyone has seen before."""
        return any(isinstance(event, ev.TurnStarted) for event in self.events)

    def words(self, speech: Speech, before: ev.Event) -> str:
        """All of it, with its code as people had edited that by then."""
        earlier = (each for each in self.events if each.seq < before.seq)
        cards = [each for each in earlier if isinstance(each, ev.ApprovalRequested)]
        return as_edited(speech.message.text, cards).strip()

    def files(self, before: ev.Event) -> list[ev.File]:
        """What would have gone with the answer, had the run ended there."""
        files: dict[str, ev.File] = {}
        named: dict[str, tuple[str, ...]] = {}
        for event in (each for each in self.events if each.seq < before.seq):
            if isinstance(event, ev.ExecutionFinished):
                gone = () if event.exit_code else event.deleted
                files = {path: file for path, file in files.items() if path not in gone}
                files |= {file.path: file for file in (*event.code_files, *kept_files(event))}
            elif isinstance(event, ev.ActionFinished | ev.ToolFinished | ev.FilesWritten):
                files |= {file.path: file for file in event.files}
            if isinstance(event, ev.ActionFinished) and event.delivers is not None:
                named[event.author] = event.delivers
        chosen = {path for paths in named.values() for path in paths} if named else files
        return [file for path, file in files.items() if path in chosen]

    def _read_speeches(self) -> None:
        turn, latest = None, None
        for event in self.events:
            match event:
                case ev.TurnFinished():
                    turn = event
                case ev.Message(role="agent") if turn and turn.purpose != "replay":
                    latest = self.speeches[event.seq] = Speech(event, turn)
                case ev.CheckFinished(passed=False) if latest and not latest.is_followed:
                    latest.failed_a_check = True
                case ev.InputRequested() if latest and not latest.request:
                    latest.request, latest.is_followed = event, True
                case ev.TurnStarted(purpose="speak" | "select" | "explain") if latest:
                    latest.is_followed = True
                case _:
                    pass

    def _read_steps(self) -> None:
        speech, open_step = None, None
        for event in self.events:
            match event:
                case ev.TurnStarted():
                    speech = open_step = None
                case ev.Message() if said := self.speeches.get(event.seq):
                    speech = said if said.turn.tool_calls or said.turn.proposal else None
                case ev.CheckStarted() if open_step and open_step.start.type == event.type:
                    pass  # It is begun again after a crash.
                case ev.ApprovalRequested() | ev.CheckStarted():
                    open_step = self.steps[event.seq] = Step(event, speech)
                    speech = None
                case ev.ApprovalSettled() if open_step:
                    open_step.settled = event
                    open_step = open_step if open_step.is_allowed else None
                case _ if isinstance(event, Result):
                    step = open_step or self.steps.setdefault(event.seq, Step(event))
                    step.result, open_step = event, None
                case _:
                    pass
