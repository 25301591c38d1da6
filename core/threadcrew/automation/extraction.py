"""Takes from a finished run what it needs to be done again: code, checks and inputs."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import PurePosixPath
from typing import Annotated

from threadcrew.conversation import events as ev
from threadcrew.conversation.originals import is_test_configuration
from threadcrew.conversation.state import Run, Workspace
from threadcrew.effects.context import Context
from threadcrew.errors import InvalidInput, TooLarge
from threadcrew.languages import is_program_file, is_test_file
from threadcrew.models.interface import ToolCall
from threadcrew.store.codec import Json, upgrade
from threadcrew.teams.people import Person
from threadcrew.teams.team import Output, Team
from threadcrew.tools import databases
from threadcrew.values import INTERNAL, Value

MAX_KEPT_BYTES = 2**20


class SavedRecipe(Value):
    """This is the stored format."""

    recipe: ev.Recipe
    task: str
    team: Team
    """Its checks and sandbox, and the agent who repairs it. Its approvers are a last resort."""
    given: tuple[str, ...]
    """The files that it must be given each time."""
    kept_files: dict[str, str]
    """The modules and tests that go with its code."""
    saver: str
    saved_at: datetime | None = None
    clock: Annotated[str | None, INTERNAL] = None
    """The time zone of its runs, if not that of whoever starts one."""

    @property
    def inputs(self) -> list[str]:
        """In words."""
        return [
            *(f"a fresh result of {call.name}" for call in self.recipe.queries),
            *(f"{path}, given each time" for path in self.given),
            *(f"whatever it fetches from {host}" for host in self.team.sandbox.hosts),
        ]


@upgrade(SavedRecipe, to=2)
def _runs_in_utc(saved: Json) -> Json:
    return saved | {"clock": "UTC"}


async def extract_recipe(context: Context, events: Sequence[ev.Event], by: Person) -> SavedRecipe:
    """`context` and `events` stop just before the run's end."""
    run, state = context.run, context.state
    program = run.program
    if not (program and program.proposal and run.code) or program.needs or run.code.failed:
        raise InvalidInput("That run has no code that ran here, so there is nothing to run again.")
    assert run.code.execution
    # What came after the last code ran was on no card, so nobody has approved it for this code.
    workspace, events = run.code.workspace, events[: run.code.execution.seq]
    kept = await _kept_files(context, workspace, program.proposal)
    labels = (check.label for check in run.code.checks)
    code = "\n".join([*(file.code for file in program.proposal.files), *kept.values(), *labels])
    # SQL names a table without its file's suffix, and other code often builds the name.
    named = [path for path in workspace if _is_named(path, code, program.proposal)]
    made_by = _calls_by_file(events)
    queries = [_own_call(run, *made_by[path]) for path in named if path in made_by]
    given = [path for path in named if path in state.given and path not in {*kept, *made_by}]
    recipe = ev.Recipe(name="", saved_by=by.name, queries=queries, proposal=program.proposal)
    return SavedRecipe(
        recipe=recipe,
        task=run.task.text.removeprefix(f"Run the recipe {run.recipe}: ") if run.task else "",
        team=_team_for(
            run, program.author, [_tool_of(context, call) for call in queries], program.hosts
        ),
        given=given,
        kept_files=kept,
        saver=by.id,
    )


def _is_named(path: str, code: str, proposal: ev.Proposal) -> bool:
    if path in (file.path for file in proposal.files):
        return False
    name, is_sql = PurePosixPath(path), proposal.files[0].language == "sql"
    is_a_database = name.suffix in (".db", ".sqlite", ".sqlite3")
    return name.name in code or (is_sql and (name.stem in code or is_a_database))


async def _kept_files(
    context: Context, workspace: Workspace, proposal: ev.Proposal
) -> dict[str, str]:
    run, state = context.run, context.state
    theirs = [
        p for p in state.given if is_program_file(p) or is_test_file(p) or is_test_configuration(p)
    ]
    paths = {*run.project, *run.agent_tests, *theirs} - {file.path for file in proposal.files}
    files = [workspace[path] for path in sorted(paths) if path in workspace]
    if sum(file.size for file in files) > MAX_KEPT_BYTES:
        raise TooLarge(f"A recipe keeps at most {MAX_KEPT_BYTES >> 20} MB of modules and tests.")
    try:
        return {path: content.decode() for path, content in (await context.load(files)).items()}
    except UnicodeDecodeError:
        raise InvalidInput("A recipe's modules and tests must be UTF-8 text.") from None


def _calls_by_file(events: Sequence[ev.Event]) -> Mapping[str, tuple[ToolCall, str]]:
    """For each file that a tool made, and that no upload has replaced, the call and its team."""
    calls: dict[str, tuple[ToolCall, str]] = {}
    approved: ToolCall | None = None
    team = ""
    for event in events:
        if isinstance(event, ev.RunStarted):
            team = event.team.name
        elif isinstance(event, ev.ApprovalRequested):
            approved = event.tool_call
        elif isinstance(event, ev.ToolFinished) and approved:
            call = approved.model_copy(update={"id": f"saved_{event.seq}"})
            calls |= {file.path: (call, team) for file in event.files}
        elif isinstance(event, ev.Message):
            calls = {p: call for p, call in calls.items() if p not in {f.path for f in event.files}}
    return calls


def _own_call(run: Run, call: ToolCall, team: str) -> ToolCall:
    """Or this team's approvers could open another team's database to this team's people."""
    if team != run.team.name:
        raise InvalidInput(
            f"Its code reads a file that the team {team} fetched. Have one team both fetch the "
            "data and run the code, and save that run."
        )
    return call


def _tool_of(context: Context, call: ToolCall) -> str:
    """Only a query is sure to do nothing but read, however often it is made."""
    for name in context.services.settings.databases:
        if call.name == databases.query_tool_name(name):
            return f"{databases.NAME}.{name}"
    raise InvalidInput(
        f"Its code reads a file from the tool {call.name}. A recipe's inputs can be database "
        "queries, allowed hosts, and files that are given each time."
    )


def _team_for(run: Run, author: str, tools: Sequence[str], hosts: tuple[str, ...]) -> Team:
    teams = list(run.team.with_subteams())
    agent = next(agent for team in teams for agent in team.agents if agent.name == author)
    audiences = {team.allowed for team in teams if team.allowed}
    if len(audiences) > 1:
        raise InvalidInput("This team's parts are open to different people, so it cannot be saved.")
    assert run.code
    return Team(
        name=run.team.name,
        participants=(
            agent.model_copy(update={"tools": tuple(dict.fromkeys([*agent.tools, *tools]))}),
        ),
        checks=run.code.checks,
        sandbox=run.team.sandbox.model_copy(update={"hosts": hosts}),
        output=Output(language=run.team.output.language),
        approval="each",  # Whatever the team waives, a repair is new code that nobody has seen.
        allowed=next(iter(audiences), None),
        **{name: getattr(run.team, name) for name in _CARRIED_OVER},
    )


_CARRIED_OVER = ("approvers", "budget", "max_iterations", "max_rounds", "timeout")
