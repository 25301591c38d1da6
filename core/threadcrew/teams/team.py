"""A team's definition. A run records it whole, so it holds data only."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    Discriminator,
    Field,
    PositiveFloat,
    PositiveInt,
    Tag,
    ValidationError,
    model_validator,
)

from threadcrew.errors import InvalidInput
from threadcrew.sandbox.interface import SandboxPolicy
from threadcrew.teams.agents import Agent, Name
from threadcrew.teams.checks import Check, RubricCheck
from threadcrew.teams.endings import (
    DEFAULT_KEYWORD,
    AllOf,
    ApprovedBy,
    Ending,
    Keyword,
    conditions,
)
from threadcrew.teams.people import Approvers, Audience
from threadcrew.text import suggestion
from threadcrew.validation import in_plain_words
from threadcrew.values import Value

MAX_PARTICIPANTS = 50
MAX_NESTING = 5
DEFAULT_ROUNDS = 10
DEFAULT_STEPS = 40
AUTOGEN_SPELLINGS = {
    "max_round": "max_rounds",
    "speaker_selection_method": "speaker_selection",
    "allow_repeat_speaker": "allow_repeated_speaker",
}


class Budget(Value):
    tokens: PositiveInt = 200_000
    usd: PositiveFloat = 1.00


class Rule(Value):
    """Who follows whom. The first rule that fits is used."""

    after: str
    when: Literal["always", "pass", "fail"] = "always"
    next: str


class Output(Value):
    language: str | None = Field(default=None, description="The programming language to write.")
    format: Literal["markdown", "text", "json", "code"] = "markdown"
    tests: bool | None = Field(default=None, description="Adds, or leaves out, a TestGenAgent.")
    docs: bool | None = Field(default=None, description="Adds, or leaves out, a DocGenAgent.")


def _kind(participant: Any) -> str:
    is_mapping_of_team = isinstance(participant, dict) and "participants" in participant
    return "team" if is_mapping_of_team or isinstance(participant, Team) else "agent"


Participant = Annotated[
    Annotated[Agent, Tag("agent")] | Annotated["Team", Tag("team")], Discriminator(_kind)
]


class Team(Value):
    """Agents, the order that they speak in, and what ends their run."""

    name: Name
    description: str | None = Field(default=None, max_length=500)
    pattern: Literal["two_agent", "group", "sequential", "hierarchical"] = "group"
    participants: tuple[Participant, ...] = Field(min_length=1, max_length=MAX_PARTICIPANTS)
    admin: str | None = Field(default=None, description="The agent that supervises or manages.")
    speaker_selection: Literal["round_robin", "auto", "random", "manual", "rules"] = "round_robin"
    allow_repeated_speaker: bool = True
    rules: tuple[Rule, ...] = ()
    until: Ending | None = None
    max_rounds: PositiveInt = Field(default=DEFAULT_ROUNDS, description="Agent turns in a run.")
    max_steps: PositiveInt | None = Field(
        default=None, description="Actions and tool calls in a run. By default 40 actions."
    )
    max_iterations: PositiveInt = Field(default=5, description="Attempts that may fail.")
    timeout: PositiveFloat = Field(default=600, description="Seconds of work, not of waiting.")
    budget: Budget = Budget()
    approval: Literal["each", "once", "never"] = "each"
    approvers: Approvers = Approvers()
    allowed: Audience | None = Field(default=None, description="By default, anyone.")
    human_input_mode: Literal["NEVER", "TERMINATE", "ALWAYS"] = "NEVER"
    checks: tuple[Check, ...] = Field(default=(), max_length=50)
    attached_tests: bool = Field(
        default=False, description="Whether the pytest files that people send are run as a check."
    )
    actions: bool = Field(
        default=True, description="With false, agents give code in fences and take no steps."
    )
    skills: tuple[str, ...] | None = Field(
        default=None,
        max_length=100,
        description="Those of `skills_dir` that it may use. By default all, or on a site none.",
    )
    sandbox: SandboxPolicy = SandboxPolicy()
    output: Output = Output()

    if TYPE_CHECKING:  # It takes lists, mappings and shorthands, as a team file does.

        def __init__(self, *, name: str, participants: Sequence[Any], **keys: Any) -> None: ...

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, data: Any) -> Any:
        """Take AutoGen's spellings, infer the pattern, and enlist an admin named by its type."""
        if not isinstance(data, dict) or not isinstance(data.get("participants"), list | tuple):
            return data
        renamed = {theirs: ours for theirs, ours in AUTOGEN_SPELLINGS.items() if ours not in data}
        data = {renamed.get(key, key): value for key, value in data.items()}
        listed, admin = list(data["participants"]), data.get("admin")
        if isinstance(admin, dict | Agent):
            listed, admin = [*listed, admin], _name_of(admin)
        elif admin in ("SupervisorAgent", "UserProxyAgent", "UserProxy"):
            listed += [] if admin in map(_name_of, listed) else [admin]
        alone = sum(not _is_user_proxy(participant) for participant in listed) == 1
        pattern = "two_agent" if alone else "group"
        return {"pattern": pattern, **data, "participants": listed, "admin": admin}

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        if problems := list(_problems(self)):
            raise ValueError("\n".join(problems))
        return self

    @property
    def members(self) -> tuple["Agent | Team", ...]:
        """The participants that models play, after `output` has added or left out its agents."""
        members = [each for each in self.participants if not _is_user_proxy(each)]
        for kind, wanted in ("TestGenAgent", self.output.tests), ("DocGenAgent", self.output.docs):
            present = [each for each in members if isinstance(each, Agent) and each.type == kind]
            if wanted is False:
                members = [each for each in members if each not in present]
            elif wanted and not present:
                members.append(Agent.model_validate(kind))
        return tuple(members)

    @property
    def agents(self) -> tuple[Agent, ...]:
        return tuple(member for member in self.members if isinstance(member, Agent))

    @property
    def supervisor(self) -> Agent | None:
        """A group's admin, or a hierarchy's manager."""
        if self.admin or self.pattern != "hierarchical":
            return next((agent for agent in self.agents if agent.name == self.admin), None)
        supervisors = [agent for agent in self.agents if agent.type == "SupervisorAgent"]
        return next(iter(supervisors or self.agents), None)

    @property
    def judge(self) -> Agent | None:
        """The critic that speaks through a rubric instead of taking turns."""
        if any(isinstance(check, RubricCheck) for check in self.checks):
            return next((agent for agent in self.agents if agent.is_critic), None)
        return None

    @property
    def speakers(self) -> tuple["Agent | Team", ...]:
        """Who takes ordinary turns, in the order listed."""
        apart = (self.supervisor, self.judge)
        return tuple(member for member in self.members if member not in apart)

    @property
    def critics(self) -> tuple[Agent, ...]:
        return tuple(each for each in self.speakers if isinstance(each, Agent) and each.is_critic)

    @property
    def writer(self) -> "Agent | Team":
        """Whose words are the team's answer, and so what a rubric reads."""
        if self.pattern == "hierarchical" and self.supervisor:
            return self.supervisor
        makers = [speaker for speaker in self.speakers if speaker not in self.critics]
        return (makers or self.speakers)[-1]

    @property
    def ending(self) -> Ending | None:
        """`until`, or a group's default. The other patterns end when their last stage does."""
        if self.until or self.pattern != "group":
            return self.until
        evidence: list[Ending] = []
        if self.checks or any(agent.type == "TestGenAgent" for agent in self.agents):
            evidence.append("checks_pass")
        if self.critics:
            evidence.append("approved")
        if evidence:
            return AllOf(all=tuple(evidence))
        return Keyword(keyword=DEFAULT_KEYWORD, said_by=self.supervisor and self.supervisor.name)

    @property
    def step_limit(self) -> int:
        """A team that was held to some number of turns is held to as many steps."""
        is_held = self.max_rounds != DEFAULT_ROUNDS
        return self.max_steps or (self.max_rounds if is_held else DEFAULT_STEPS)

    @property
    def runs_code(self) -> bool:
        return any(agent.writes_code for team in self.with_subteams() for agent in team.agents)

    def member(self, name: str | None) -> "Agent | Team | None":
        return next((member for member in self.members if member.name == name), None)

    def with_checks(self, added: Iterable[Check]) -> "Team":
        try:
            return Team.model_validate({**dict(self), "checks": (*self.checks, *added)})
        except ValidationError as invalid:
            error = invalid.errors()[0]
            subject = f"the team {self.name}" + "'s list of checks" * bool(error["loc"])
            raise InvalidInput(f"With these checks, {in_plain_words(subject, error)}") from None

    def with_subteams(self) -> Iterator["Team"]:
        yield self
        for member in self.members:
            if isinstance(member, Team):
                yield from member.with_subteams()


def _name_of(participant: Any) -> Any:
    if isinstance(participant, dict):
        return participant.get("name", participant.get("type"))
    return getattr(participant, "name", participant)


def _is_user_proxy(participant: Any) -> bool:
    kind = participant.get("type") if isinstance(participant, dict) else participant
    return getattr(kind, "type", kind) in ("UserProxyAgent", "UserProxy")


def _depth(team: Team) -> int:
    return 1 + max((_depth(each) for each in team.members if isinstance(each, Team)), default=0)


def _problems(team: Team) -> Iterator[str]:
    """What would keep a team from working. Each problem starts with the field that it is in."""
    names = [member.name for member in team.members]
    if not team.speakers:
        yield "participants: add an agent besides the UserProxy, the admin and a rubric's critic."
    for name, count in Counter(name.casefold() for name in names).items():
        if count > 1:
            yield f"participants: two are named {name!r}. Give each its own name."
    if _depth(team) > MAX_NESTING:
        yield f"participants: teams nest at most {MAX_NESTING} deep."
    if team.pattern == "two_agent" and sum(each in team.participants for each in team.speakers) > 1:
        yield "pattern: two_agent is one agent and the UserProxy. For more, use group."
    if team.pattern == "hierarchical" and not team.supervisor:
        yield "admin: a hierarchical team needs an agent as its manager."
    if team.admin and team.pattern in ("two_agent", "sequential") and team.supervisor:
        yield "admin: only a group or a hierarchical team has one."
    agents = [each.name for each in team.participants if isinstance(each, Agent)]
    if team.admin and team.admin not in agents:
        yield f"admin: no agent is named {team.admin!r}. {suggestion(team.admin, agents)}"
    if (team.speaker_selection == "rules") != bool(team.rules):
        yield "rules: `speaker_selection: rules` and a list of rules go together."
    if team.speaker_selection != "round_robin" and team.pattern != "group":
        yield "speaker_selection: only a group selects speakers. Set `pattern: group`."
    for name in (name for rule in team.rules for name in (rule.after, rule.next)):
        if name not in names:
            yield f"rules: nobody is named {name!r}. {suggestion(name, names)}"
    yield from _unreachable_endings(team)


def _unreachable_endings(team: Team) -> Iterator[str]:
    everyone = [agent for each in team.with_subteams() for agent in each.agents]
    needs_code = any(not isinstance(check, RubricCheck) for check in team.checks)
    if needs_code and not team.runs_code:
        yield "checks: these run on code, but no agent writes any. Add a CodeGenAgent."
    has_checks = team.checks or any(agent.type == "TestGenAgent" for agent in everyone)
    critics, agents = [critic.name for critic in team.critics], [each.name for each in team.agents]
    for condition in conditions(team.until):
        match condition:
            case "checks_pass" if not has_checks:
                yield "until: checks_pass needs `checks` or a TestGenAgent."
            case "approved" if not critics:
                yield "until: approved needs a CriticAgent among the participants."
            case ApprovedBy(approved_by=name) if name not in critics:
                yield f"until: no critic is named {name!r}. {suggestion(name, critics)}"
            case Keyword(said_by=str(name)) if name not in agents:
                yield f"until: no agent is named {name!r}. {suggestion(name, agents)}"
            case _:
                pass
