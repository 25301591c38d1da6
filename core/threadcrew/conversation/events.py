"""Everything that can happen in a conversation. These classes are the stored format."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from threadcrew.models.interface import PromptMessage, Thought, ToolCall, Usage
from threadcrew.sandbox.interface import Limit, SandboxPolicy
from threadcrew.teams.checks import Supplier
from threadcrew.teams.people import Person
from threadcrew.teams.team import Team
from threadcrew.values import INTERNAL, Value

Outcome = Literal["verified", "completed", "failed", "stopped"]
Decision = Literal["approve", "deny", "expired", "cancelled", "superseded"]
Rating = Literal["good", "bad"]
InputKind = Literal["question", "sign_off", "feedback", "speaker", "interrupted"]
Resource = Literal["run", "sandbox"]
Purpose = Literal["speak", "explain", "select", "summarise", "judge", "replay"]
Setback = Literal[
    "empty", "truncated", "repeated", "no_code", "no_packages", "malformed", "too_long"
]


class File(Value):
    path: str
    sha256: str
    size: int
    preview: str | None = None
    """For an upload, the part that agents are shown."""
    picture: Annotated[str | None, INTERNAL] = None
    """For an image, the SHA-256 of the copy that models are sent."""
    tool: str | None = None
    """The tool that saved it. It is part of that tool's result, and as private."""
    skill: Annotated[str | None, INTERNAL] = None
    """The skill that it came with."""


class Project(Value):
    """Source that a person sent in an archive, or had fetched, as it came."""

    folder: str
    """Its root in the workspace, where the paths of its patch start."""
    source: str
    """The archive's path, or the repository with its branch and commit."""
    part: str = ""
    """The one folder of a repository that was fetched, if not all."""
    files: tuple[File, ...]
    left_out: tuple[str, ...] = ()
    """Its links, and folders such as `node_modules`, by their paths from the root."""
    overview: str

    @property
    def home(self) -> str:
        """Where the work is, and its tests are run."""
        return f"{self.folder}/{self.part}".rstrip("/")

    def holds(self, path: str) -> bool:
        return f"{path}/".startswith(f"{self.folder}/")


class CodeFile(Value):
    path: str
    language: str
    code: str


class Proposal(Value):
    """Files to write into the workspace, and the command to run there."""

    files: tuple[CodeFile, ...]
    """The one that the command runs is first, unless it is in the workspace already."""
    command: tuple[str, ...]
    """Empty where only the checks will run."""


class Recipe(Value):
    """Queries and code that a person has approved for good."""

    name: str
    saved_by: str
    queries: tuple[ToolCall, ...] = ()
    proposal: Proposal


class Assignment(Value):
    to: str
    task: str


class Prompt(Value):
    """An agent's prompt: the first `kept` messages of its last one for this purpose, and more."""

    kept: int
    added: tuple[PromptMessage, ...]


class CheckResult(Value):
    name: str
    passed: bool
    supplied_by: Supplier


class Receipt(Value):
    checks: tuple[CheckResult, ...]
    attempts: int
    turns: int
    tokens: int
    usd: float | None
    """What the calls with a known price cost, or None if there were none."""
    seconds: float
    cached_tokens: int = 0
    unpriced_tokens: int = 0
    """Those of calls whose price is not known, which `usd` leaves out."""
    steps: Annotated[int, INTERNAL] = 0
    notes: Annotated[tuple[str, ...], INTERNAL] = ()
    """The ids of those that its agents were told. Their words are in its `run_started`."""
    skills: Annotated[tuple[str, ...], INTERNAL] = ()
    """Those that it used."""
    unsupported_figures: tuple[str, ...] = ()
    """Those in the answer that no output, result, file or message of the conversation holds."""

    @property
    def is_priced(self) -> bool:
        """Whether `usd` is the whole cost. An older receipt does not count its unpriced tokens."""
        return not (self.unpriced_tokens if self.usd is not None else self.tokens)


class _Event(Value):
    """`seq` and `run` count from 1. The log sets all three fields when it appends."""

    seq: int = 0
    run: int = 0
    at: datetime = datetime.fromtimestamp(0, UTC)


class RunStarted(_Event):
    type: Literal["run_started"] = "run_started"
    team: Team
    by_name: Annotated[bool, INTERNAL] = False
    """It was asked for by name, so the next run looks it up again and sees any edit."""
    requester: Person
    recipe: Recipe | None = None
    """Its team's first turns are these, and need no model."""
    timezone: Annotated[str, INTERNAL] = "UTC"
    """That of its prompts' date and its sandbox's clock."""
    fences_only: Annotated[bool, INTERNAL] = False
    """It was begun by a release that had no actions, and ends as it began."""
    in_chat: Annotated[bool, INTERNAL] = False
    """A person asked a bot for it, and that bot shows whatever follows."""
    other_teams: Annotated[dict[str, str], INTERNAL] = {}
    """Those that it can be handed over to, each with what it is for."""
    handed_by: Annotated[str | None, INTERNAL] = None
    """The team that handed it over. Its first message repeats that team's task."""
    schedule: Annotated[str | None, INTERNAL] = None
    """The name, for people, of the schedule whose tick it is."""
    scope: Annotated[str | None, INTERNAL] = None
    """Whose notes the conversation has, such as `channel:slack:C024BE91L`."""
    notes: Annotated[dict[str, str], INTERNAL] = {}
    """The words of those that it has, by id."""
    may_remember: Annotated[bool, INTERNAL] = False
    skills: Annotated[dict[str, str], INTERNAL] = {}
    """Those that it can use, each with what it is for."""
    granted_tools: Annotated[tuple[str, ...], INTERNAL] = ()
    """The databases that its team gets for this requester, without listing them."""
    repositories: Annotated[dict[str, str], INTERNAL] = {}
    """Those that its requester may have fetched, each with what it is."""
    may_call_staff: Annotated[bool, INTERNAL] = False


Privacy = Literal["public", "private"]


class Message(_Event):
    type: Literal["message"] = "message"
    role: Literal["user", "agent"]
    author: str
    text: str
    person_id: str | None = None
    to: str | None = None
    """The agent that a person addressed by name."""
    files: tuple[File, ...] = ()
    unparsed: Annotated[tuple[str, ...], INTERNAL] = ()
    """The paths of those files that the sandbox has yet to describe."""
    projects: Annotated[tuple[Project, ...], INTERNAL] = ()
    """Never stored here: the fold takes them from `files_inspected`."""
    draft: str | None = None
    """Text that a person handed in for the rubric to read."""
    quoted: str = ""
    """What others wrote and the person pointed at, such as the thread so far. It is only data."""
    key: str | None = None
    """What told it from a second delivery, such as the id of the platform's own message."""
    sender: Annotated[Person | None, INTERNAL] = None
    """Who sent it, if they wrote in a run that someone else asked for."""
    privacy: Annotated[Privacy | None, INTERNAL] = None
    """A conversation is private unless its first message is public and no later one private."""


class FilesInspected(_Event):
    """A person's message, by its `seq`, has these files in place of its own: with previews."""

    type: Literal["files_inspected"] = "files_inspected"
    message: int
    files: tuple[File, ...]
    projects: Annotated[tuple[Project, ...], INTERNAL] = ()
    """What was unpacked from them."""


class Notice(_Event):
    """Something that Threadcrew itself tells everyone, with `advice` for the agents alone."""

    type: Literal["notice"] = "notice"
    text: str
    advice: str = ""
    to: Annotated[str | None, INTERNAL] = None
    """The one agent that is told, if not all."""


class Queued(_Event):
    """Every slot is taken. The wait ends with the next event that is not an aside."""

    type: Literal["queued"] = "queued"
    waiting_for: Resource


class TurnStarted(_Event):
    type: Literal["turn_started"] = "turn_started"
    agent: str
    purpose: Purpose
    why: str = ""
    prompt: Prompt
    with_thoughts: Annotated[bool, INTERNAL] = False
    """The thoughts of the agent's earlier replies go with it. Once left out, they stay out."""


class TurnFinished(_Event):
    """A model's reply, and what was read from it. Its `message` follows, if it has one."""

    type: Literal["turn_finished"] = "turn_finished"
    agent: str
    purpose: Purpose
    reply: str = ""
    reasoning: str = ""
    thought: Annotated[Thought | None, INTERNAL] = None
    model: str = ""
    usage: Usage = Usage()
    seconds: float = 0
    error: str | None = None
    """Why there is no reply, where the run could go on without one."""
    setback: Setback | None = None
    """Why the reply was of no use. The agent is told and tries again."""
    proposal: Proposal | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    question: str | None = None
    approves: bool | None = None
    keywords: tuple[str, ...] = ()
    assignments: tuple[Assignment, ...] = ()
    actions: Annotated[tuple[str, ...], INTERNAL] = ()
    """The names among `tool_calls` that stand for Threadcrew's own actions."""
    refused: Annotated[int, INTERNAL] = 0
    """How many of the last calls are over a limit, and so are not made."""
    submits: Annotated[bool, INTERNAL] = False
    """It is the answer of an agent whose steps made an attempt, which the checks now judge."""
    untraced: Annotated[tuple[str, ...], INTERNAL] = ()
    """The figures for which this answer is sent back, unseen."""
    at_limit: Annotated[str | None, INTERNAL] = None
    """It was the agent's last turn, and this is why."""


class HistorySummarised(_Event):
    type: Literal["history_summarised"] = "history_summarised"
    covers: int
    """How many of the oldest entries in the agents' history the summary now stands for."""
    text: str


class SpeakerChosen(_Event):
    type: Literal["speaker_chosen"] = "speaker_chosen"
    name: str
    why: str


class ApprovalRequested(_Event):
    """The card. It is for code or for a tool call, and `digest` covers all that would run."""

    type: Literal["approval_requested"] = "approval_requested"
    approval_id: str
    digest: str
    author: str
    proposal: Proposal | None = None
    inputs: tuple[File, ...] = ()
    folders: Annotated[dict[str, int], INTERNAL] = {}
    """For each project, how many files are as they came. `inputs` leaves those out."""
    checks: tuple[str, ...] = ()
    sandbox: SandboxPolicy | None = None
    tool_call: ToolCall | None = None
    offers_rest_of_run: bool = False
    expires_at: datetime | None = None
    replaces: str | None = None
    """The approval whose code a person edited into this one."""
    title: str = ""
    """What a step is for, in its agent's words, or what a call of Threadcrew's own would do."""
    step: Annotated[int | None, INTERNAL] = None
    """Its number among the run's `run_code` steps. A step's code is the proposal's first file."""
    diff: Annotated[str, INTERNAL] = ""
    """What agents have changed in the proposal's other files since those were last approved."""
    edited: Annotated[tuple[str, ...], INTERNAL] = ()
    """The paths of the files that the person changed."""
    terms: Annotated[dict[str, str], INTERNAL] = {}
    """For a call of Threadcrew's own, its arguments in plain text, by label."""
    listings: Annotated[tuple[CodeFile, ...], INTERNAL] = ()
    """Any code or long text among them. People see these two in place of the arguments."""
    covers: Annotated[tuple[Literal["calls", "code"], ...], INTERNAL] = ()
    """What else its terms say a click approves: the run's later calls to that tool, or its code."""

    @property
    def hosts(self) -> tuple[str, ...]:
        return self.sandbox.hosts if self.sandbox else ()


class ApprovalSettled(_Event):
    type: Literal["approval_settled"] = "approval_settled"
    approval_id: str
    decision: Decision
    by: str
    """A person's display name, or the policy that waived the click."""
    person_id: str | None = None
    reason: str | None = None
    rest_of_run: bool = False
    approver: Annotated[Person | None, INTERNAL] = None
    """For a call of Threadcrew's own, which may ask more of them than the card's team does."""


class ExecutionStarted(_Event):
    type: Literal["execution_started"] = "execution_started"
    approval_id: str
    digest: str
    hosts: tuple[str, ...] = ()
    """What it can reach. With any, it is not repeated unasked after a crash."""


class ExecutionFinished(_Event):
    type: Literal["execution_finished"] = "execution_finished"
    exit_code: int
    stdout: str = ""
    stderr: str = ""
    timed_out: bool = False
    limit: Limit | None = None
    files: tuple[File, ...] = ()
    """What the program made or changed."""
    code_files: tuple[File, ...] = ()
    deleted: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    needs: str | None = None
    """What the sandbox lacks for this code. Its syntax is sound, and it counts as not run."""
    missing_package: str | None = None
    step: Annotated[int | None, INTERNAL] = None
    """As on its card. A step that fails is something to read, and no failed attempt."""
    whole_output: Annotated[str | None, INTERNAL] = None
    """The SHA-256 of both streams together, where `stdout` or `stderr` had to be cut."""
    used: Annotated[tuple[str, ...] | None, INTERNAL] = None
    """The paths of the files that it read, added to or removed, where the sandbox could tell."""
    seconds: float = 0


class ActionFinished(_Event):
    """An action that needs nobody, such as `edit_file`, or any that was called wrongly."""

    type: Literal["action_finished"] = "action_finished"
    author: str
    name: str
    call_id: str
    summary: str
    """One line for people, such as "Edited app.py"."""
    failed: bool = False
    files: tuple[File, ...] = ()
    """What it wrote."""
    diff: str = ""
    text: Annotated[str, INTERNAL] = ""
    """What was read, which only its agent is shown."""
    picture: Annotated[str | None, INTERNAL] = None
    skill: Annotated[str | None, INTERNAL] = None
    """The one that it used, whose instructions are the `text`."""
    skill_files: Annotated[tuple[File, ...], INTERNAL] = ()
    """What that added to the workspace. They are inputs, and no results."""
    project: Annotated[Project | None, INTERNAL] = None
    """What it fetched, which counts as sent by the person."""
    delivers: Annotated[tuple[str, ...] | None, INTERNAL] = None
    seconds: Annotated[float, INTERNAL] = 0


class FilesWritten(_Event):
    """Files saved without running anything, such as documentation, or a last step as main.py."""

    type: Literal["files_written"] = "files_written"
    author: str
    files: tuple[File, ...]


class CheckStarted(_Event):
    type: Literal["check_started"] = "check_started"
    name: str
    hosts: tuple[str, ...] = ()


class CheckFinished(_Event):
    type: Literal["check_finished"] = "check_finished"
    name: str
    passed: bool
    supplied_by: Supplier
    subject: Literal["code", "text"] = "code"
    detail: str = ""
    seconds: float = 0


class ToolStarted(_Event):
    type: Literal["tool_started"] = "tool_started"
    name: str
    approval_id: str
    digest: str


class ToolFinished(_Event):
    type: Literal["tool_finished"] = "tool_finished"
    name: str
    call_id: str
    text: str
    failed: bool = False
    files: tuple[File, ...] = ()
    seconds: float = 0


class InputRequested(_Event):
    """The run waits for a person to pick one of `choices` or, for a question, to write."""

    type: Literal["input_requested"] = "input_requested"
    request_id: str
    kind: InputKind
    text: str
    choices: tuple[str, ...] = ()
    expires_at: datetime | None = None
    diff: Annotated[str, INTERNAL] = ""
    """At a sign-off, what has become of the files that people gave."""


class InputGiven(_Event):
    type: Literal["input_given"] = "input_given"
    request_id: str
    choice: str | None = None
    """None when a message was the answer, or when the run ended first."""
    by: str
    person_id: str | None = None


class PredicatesTested(_Event):
    type: Literal["predicates_tested"] = "predicates_tested"
    met: tuple[str, ...]


class TeamEntered(_Event):
    type: Literal["team_entered"] = "team_entered"
    name: str


class TeamLeft(_Event):
    type: Literal["team_left"] = "team_left"
    name: str
    reason: str


class Unfinished(Value):
    """What was on screen of a reply or, with no `author`, of a program's output."""

    author: str
    text: str


class RunFinished(_Event):
    type: Literal["run_finished"] = "run_finished"
    outcome: Outcome
    reason: str
    answer: str = ""
    files: tuple[File, ...] = ()
    """What the run made or changed, from its best attempt."""
    patches: Annotated[tuple[str, ...], INTERNAL] = ()
    """The paths of those that are projects' patches, and so are in no workspace."""
    delivered: tuple[File, ...] | None = None
    """Those that go with the answer, if an agent named any. Otherwise all of `files` do."""
    diff: str = ""
    receipt: Receipt
    handed_to: Annotated[str | None, INTERNAL] = None
    """The team whose run on the same request begins with the next event."""
    called_staff: Annotated[bool, INTERNAL] = False
    """A hand-off begins with the next event."""
    unfinished: Annotated[Unfinished | None, INTERNAL] = None
    """What a stop cut short. It is there for people to read, and reaches no prompt."""


class RunRated(_Event):
    """What a person thought of a run that has ended. It replaces their earlier rating of it.

    `run` is the run that is rated, so this event can stand among those of a later one.
    """

    type: Literal["run_rated"] = "run_rated"
    rating: Rating
    comment: str = ""
    by: str
    person_id: str
    end: Annotated[int, INTERNAL]
    """The `seq` of the run's `run_finished`."""
    team: Annotated[str, INTERNAL]
    model: Annotated[str, INTERNAL] = ""
    """The last that spoke in the run. A recipe's run may have none."""


class HandoffRequested(_Event):
    """A site's visitor is to get a person. No run starts until `handoff_ended`.

    A hand-off's events stand between runs, and their `run` is that of the one before.
    """

    type: Literal["handoff_requested"] = "handoff_requested"
    site: str
    visitor: str
    person_id: str
    agent: str | None = None
    """The one that called staff, if the visitor did not."""
    reason: str = ""
    expires_at: datetime
    """When the visitor is told that nobody has come."""
    channel: Annotated[str | None, INTERNAL] = None
    takes_files: Annotated[bool, INTERNAL] = False


class HandoffMissed(_Event):
    """Nobody took it in time. It stays open for a later reply."""

    type: Literal["handoff_missed"] = "handoff_missed"
    opens_at: datetime | None = None
    """When staff are back, if it is outside the site's hours."""


class HandoffTaken(_Event):
    type: Literal["handoff_taken"] = "handoff_taken"
    by: str
    person_id: str


class HandoffMessage(_Event):
    type: Literal["handoff_message"] = "handoff_message"
    role: Literal["visitor", "staff"]
    author: str
    person_id: str
    text: str
    files: tuple[File, ...] = ()


class HandoffAddress(_Event):
    """Where staff can write to the visitor. It is empty for any other reader."""

    type: Literal["handoff_address"] = "handoff_address"
    address: str
    person_id: str


class HandoffEnded(_Event):
    type: Literal["handoff_ended"] = "handoff_ended"
    how: Literal["handed_back", "closed", "cancelled"]
    by: str
    person_id: str


HandoffEvent = (
    HandoffRequested | HandoffMissed | HandoffTaken | HandoffMessage | HandoffAddress | HandoffEnded
)
Started = TurnStarted | ExecutionStarted | CheckStarted | ToolStarted
Event = (
    RunStarted
    | Message
    | FilesInspected
    | Notice
    | Queued
    | TurnStarted
    | TurnFinished
    | HistorySummarised
    | SpeakerChosen
    | ApprovalRequested
    | ApprovalSettled
    | ExecutionStarted
    | ExecutionFinished
    | ActionFinished
    | FilesWritten
    | CheckStarted
    | CheckFinished
    | ToolStarted
    | ToolFinished
    | InputRequested
    | InputGiven
    | PredicatesTested
    | TeamEntered
    | TeamLeft
    | RunFinished
    | RunRated
    | HandoffEvent
)
EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])


def within_runs(events: Iterable[Event]) -> list[Event]:
    """What is left is whole runs, one after another, of which only the last can be open."""
    return [event for event in events if not isinstance(event, RunRated | HandoffEvent)]


def is_aside(event: Event) -> bool:
    """Whether it leaves an open step, a waiting card and a wait for a slot as they are."""
    return isinstance(event, RunRated) or (isinstance(event, Message) and event.role == "user")


class Delta(Value):
    """Part of a reply that is being written, or of a program's output. It is never stored.

    `text` replaces the draft from character `offset` on. `turn` is its `turn_started` event or,
    for output, which has no `author`, its `execution_started`.
    """

    type: Literal["delta"] = "delta"
    turn: int
    author: str
    offset: int
    text: str
