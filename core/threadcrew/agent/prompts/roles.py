"""System messages. They are short, and the same at every turn so that providers can cache them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from threadcrew.agent.crutches import Crutches
from threadcrew.agent.prompts import steps
from threadcrew.agent.prompts.data import as_data
from threadcrew.agent.replies.equipment import Equipment
from threadcrew.conversation.checks import all_checks
from threadcrew.conversation.events import Event, Message
from threadcrew.conversation.fold import with_inbox_heard
from threadcrew.conversation.run import Run
from threadcrew.conversation.state import State
from threadcrew.teams.agents import Agent, AgentType
from threadcrew.teams.checks import Rubric, RubricCheck
from threadcrew.teams.endings import Keyword, conditions
from threadcrew.teams.team import Team
from threadcrew.text import clip

_ROLES: dict[AgentType, tuple[str, str]] = {
    "CodeGenAgent": (
        "writes code",
        "You are a careful programmer. You solve tasks by writing code.",
    ),
    "CodeRepairAgent": (
        "repairs code that fails",
        "You repair code. Find the cause of the failure and give the whole corrected program.",
    ),
    "TestGenAgent": (
        "writes tests",
        "You write pytest tests for the code, covering edge cases, in one fenced python block. "
        "Import the code from its file, as in `from main import name`. Do not rewrite it.",
    ),
    "DocGenAgent": (
        "writes documentation",
        "You write documentation. Reply with a short README in Markdown: what the code does and "
        "how to use it. To add docstrings instead, give the whole file in a fenced block whose "
        "first line is `# filename: NAME`.",
    ),
    "ConversationAgent": ("discusses and writes text", "You are a helpful assistant. Be brief."),
    "CriticAgent": (
        "reviews the work",
        "You review the latest work against the task. Name any real problem and its fix, briefly.",
    ),
    "SupervisorAgent": ("leads the team", "You lead the team and keep it on the task. Be brief."),
}
_MORE_LANGUAGES = (
    "If another language is asked for, write in it: javascript runs in Node, as CommonJS; sql runs "
    "in SQLite, on the folder's databases, with each CSV file as a table named after it. To give "
    "several files, start each block with a comment `filename: NAME`."
)
_HOW_TO_GIVE_CODE = (
    "Reply with one whole program in a {fence}. Print the results.{charts} Always calculate with "
    "code. But answer a greeting, or a question about words or ideas, in plain words, without code."
)
_CUES: dict[AgentType, str] = {
    "CodeGenAgent": "Write the code for this now, in a fenced block, unless it needs none.",
    "TestGenAgent": "Write the pytest tests now.",
    "DocGenAgent": "Write the documentation now.",
    "CriticAgent": "Review the work now, and end with APPROVED or NOT APPROVED.",
}
_FOR_TESTS = (
    "{path} does not exist yet. Write it from scratch, with a short comment before each step. "
    "Let the standard library do the work, such as re for text. Add no tests or examples."
)
_FOR_FILES = (
    "{reminder}{warning}Write the whole program, with a short comment before each step, unless it "
    "needs none. Print the figures that each calculation gives."
)
_FOR_A_RESULT = (
    "{reminder}Tell the person the result in one or two sentences. {warning}Do not write code."
)
_TABLES = (".csv", ".tsv", ".xls", ".xlsx")
_GROUP_FIRST = "A name may have several rows, so group before you compare. "
_NOT_A_RANK = "The first number in a table's row is its index, not a rank. "
_REMINDER_CHARACTERS = 400
_HAND_OUT = "Hand out the work now, one `@Name: task` line for each task."
_ASSEMBLE = "If these results do the job, tell the person the final answer now."
_FORMATS = {
    "text": "Write your answer as plain text, without Markdown.",
    "json": "Write your answer as JSON and nothing else.",
    "code": "Reply with code only, without explanation.",
}


def describe(member: Agent | Team) -> str:
    fallback = _ROLES[member.type][0] if isinstance(member, Agent) else "a team"
    return f"{member.name}: {member.description or fallback}"


def system_message(
    agent: Agent,
    run: Run,
    equipment: Equipment,
    actions: Collection[str],
    crutches: Crutches,
    briefing: Iterable[str] = (),
) -> str:
    role = steps.ROLES.get(agent.type) if "run_code" in actions else None
    opening = agent.system_message or role or _ROLES[agent.type][1]
    return "\n".join(
        [opening, today(run), *briefing, *_duties(agent, run, equipment, actions, crutches)]
    )


def today(run: Run) -> str:
    now = datetime.now(ZoneInfo(run.start.timezone))
    return f"Today is {now:%A}, {now:%Y-%m-%d}, in the person's time zone, {run.start.timezone}."


def cue_after_a_program(state: State, crutches: Crutches) -> str:
    if state.active.needs:
        return "Write short usage notes: what it needs, and how to run it. Do not repeat the code."
    if not crutches.may_go_on:
        warning = _NOT_A_RANK * _is_warned(state.given, crutches)
        reminder = _reminder(state.history) * crutches.is_reminded_of_the_task
        return _FOR_A_RESULT.format(reminder=reminder, warning=warning)
    return (
        "If the task needs more code, give the next program. Otherwise give the person the answer, "
        "as long as it needs to be, with only figures that were printed. Do not repeat the code."
    )


def cue_for(
    agent: Agent, state: State, actions: Collection[str], equipment: Equipment, crutches: Crutches
) -> str:
    """A last line for the prompt, where the history does not end on what the agent should do."""
    run = state.active
    cues = _CUES | {"CodeGenAgent": ""} if "run_code" in actions else _CUES
    if run.failing or run.floor:
        return ""
    if assigned := [each.task for each in run.frame.assignments[:1] if each.to == agent.name]:
        return f"Your task, {agent.name}: {assigned[0]}\n{cues.get(agent.type, '')}".strip()
    if agent == run.frame.team.supervisor and run.frame.team.pattern == "hierarchical":
        return _ASSEMBLE if run.frame.spoken else _HAND_OUT
    if agent.system_message and not writes_programs(agent):
        return ""  # Its own instructions may ask for something other than its type's usual job.
    ends_on_files = state.inbox and state.inbox[-1].files
    if crutches.is_reminded_of_the_task and agent.type == "CodeGenAgent" and state.inbox:
        path, files = f"{equipment.stem}.py", with_inbox_heard(state).workspace
        if equipment.is_tested and path not in files:
            return _FOR_TESTS.format(path=path)
        if ends_on_files and (reminder := _reminder(state.inbox)):
            warning = _GROUP_FIRST * _is_warned(files, crutches)
            return _FOR_FILES.format(reminder=reminder, warning=warning)
    if ends_on_files or (not state.inbox and run.frames[0].turns):
        return cues.get(agent.type, "")
    return ""


def _reminder(events: Sequence[Event]) -> str:
    """The person's latest words, which may have changed what they first asked for."""
    said = (it.text for it in reversed(events) if isinstance(it, Message) and it.role == "user")
    request = next(said, "").strip()
    return request and f"The request: {clip(request, _REMINDER_CHARACTERS)}\n"


def _is_warned(paths: Iterable[str], crutches: Crutches) -> bool:
    return crutches.is_warned_of_tables and any(it.lower().endswith(_TABLES) for it in paths)


def writes_programs(agent: Agent) -> bool:
    return agent.writes_code and agent.type not in ("TestGenAgent", "DocGenAgent")


def _duties(
    agent: Agent, run: Run, equipment: Equipment, actions: Collection[str], crutches: Crutches
) -> Iterator[str]:
    """The form of the reply comes last, where small models heed it best."""
    team = run.frame.team
    if agent.reference:
        yield as_data("reference", agent.reference, len(agent.reference))
    if others := [member.name for member in team.members if member != agent]:
        yield f"You are {agent.name}, working with {', '.join(others)}. Speak only for yourself."
    if agent.asks_questions and crutches.may_ask and not (agent.is_critic or actions):
        yield "If a task lacks a fact that you cannot assume, start a line with QUESTION: to ask."
    yield from steps.duties(agent, run, equipment, actions)
    if writes_programs(agent) and "run_code" not in actions:
        yield _how_code_runs(equipment, crutches)
        if crutches.chooses_language:
            yield _MORE_LANGUAGES
        if checks := [
            check.label for check in all_checks(run) if not isinstance(check, RubricCheck)
        ]:
            saved = f"{equipment.stem}.py{'' if equipment.is_tested else ' or main.sh'}"
            yield f"It is saved as {saved}, and must pass: {'; '.join(checks)}"
        language = team.output.language or run.team.output.language
        either = "```python block (```bash if a shell script is asked for)"
        yield _HOW_TO_GIVE_CODE.format(
            fence=f"```{language} block" if language else either,
            charts=" Draw a chart only if one is asked for." * crutches.hears_of_charts,
        )
    if agent.is_critic:
        yield "End with a line that says APPROVED or NOT APPROVED."
    if agent == team.supervisor:
        yield from _leading(team)
    if agent == team.writer:
        if team.output.format in _FORMATS:
            yield _FORMATS[team.output.format]
        for check in all_checks(run):
            if isinstance(check, RubricCheck):
                yield "Reply with the text alone. Its rules:"
                yield from (f"- {rule}" for rule in _rules(check.rubric))
    for ending in conditions(team.ending):
        if isinstance(ending, Keyword) and ending.said_by in (None, agent.name):
            yield f"Once the whole task is done, end your reply with {ending.keyword}."


def _how_code_runs(equipment: Equipment, crutches: Crutches) -> str:
    packages = [name for name in equipment.packages if name not in crutches.unlisted_packages]
    installed = f"Installed: the standard library, {', '.join(packages)}."
    installed += equipment.advice(packages)
    if not equipment.hosts:
        return f"Your code is run for you, with no network and no keyboard. {installed}"
    more = " For another package, put a `pip install NAME` line above the code."
    return (
        f"Your code is run for you, with no keyboard. It can reach {', '.join(equipment.hosts)} "
        f"and no other host, by HTTP, as with urllib. {installed}{more * equipment.can_install}"
    )


def _leading(team: Team) -> Iterator[str]:
    yield "Your team:"
    yield from (f"- {describe(speaker)}" for speaker in team.speakers)
    yield f"To hand out work, write one line for each task, as in `@{team.speakers[0].name}: task`."
    if team.pattern == "hierarchical":
        yield "Do not do the work yourself. When the results are in, give the final answer."


def _rules(rubric: Rubric) -> Iterator[str]:
    if rubric.min_words:
        yield f"At least {rubric.min_words} words."
    if rubric.max_words:
        yield f"At most {rubric.max_words} words."
    if rubric.length_on_request:
        yield "If the person asks for a length, keep to that instead."
    if rubric.required_words:
        yield f"Include: {', '.join(rubric.required_words)}."
    if rubric.banned_phrases:
        yield f"Never write: {'; '.join(rubric.banned_phrases)}."
    if rubric.ends_with_question:
        yield "End with a question."
    yield from rubric.judged
