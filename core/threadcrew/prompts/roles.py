"""System messages. They are short, and the same at every turn so that providers can cache them."""

from collections.abc import Iterator

from threadcrew.conversation.state import Run
from threadcrew.prompts.data import DATA_RULE, as_data
from threadcrew.sandbox.interface import INSTALLED_PACKAGES
from threadcrew.teams.agents import Agent, AgentType
from threadcrew.teams.checks import Rubric, RubricCheck
from threadcrew.teams.endings import Keyword, conditions
from threadcrew.teams.team import Team

_ROLES: dict[AgentType, tuple[str, str]] = {
    "CodeGenAgent": (
        "writes code",
        "You are a careful programmer. When a task needs code, write it; otherwise just answer.",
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
_HOW_CODE_RUNS = (
    "Give the whole program in one fenced block, in {language}. It is run for you, with no network "
    "and no keyboard. Print the results. Save charts as PNG files. "
    f"Installed: the standard library, {', '.join(INSTALLED_PACKAGES)}. Never make up output."
)
_FORMATS = {
    "text": "Write your answer as plain text, without Markdown.",
    "json": "Write your answer as JSON and nothing else.",
    "code": "Reply with code only, without explanation.",
}


def describe(member: Agent | Team) -> str:
    fallback = _ROLES[member.type][0] if isinstance(member, Agent) else "a team"
    return f"{member.name}: {member.description or fallback}"


def system_message(agent: Agent, run: Run) -> str:
    parts = [agent.system_message or _ROLES[agent.type][1], *_duties(agent, run), DATA_RULE]
    if agent.reference:
        parts.append(as_data("reference", agent.reference, len(agent.reference)))
    return "\n".join(parts)


def _duties(agent: Agent, run: Run) -> Iterator[str]:
    team = run.frame.team
    if others := [member.name for member in team.members if member != agent]:
        yield f"You are {agent.name}, working with {', '.join(others)}. Speak only for yourself."
    if agent.writes_code and agent.type not in ("TestGenAgent", "DocGenAgent"):
        language = team.output.language or run.team.output.language or "python (or bash if asked)"
        yield _HOW_CODE_RUNS.format(language=language)
        if checks := [check.label for check in run.checks if not isinstance(check, RubricCheck)]:
            yield f"It is saved as main.py or main.sh, and must pass: {'; '.join(checks)}"
    if agent.is_critic:
        yield "End with a line that says APPROVED or NOT APPROVED."
    if agent == team.supervisor:
        yield from _leading(team)
    if agent == team.writer:
        if team.output.format in _FORMATS:
            yield _FORMATS[team.output.format]
        for check in run.checks:
            if isinstance(check, RubricCheck):
                yield "Reply with the text alone. Its rules:"
                yield from (f"- {rule}" for rule in _rules(check.rubric))
    for ending in conditions(team.ending):
        if isinstance(ending, Keyword) and ending.said_by in (None, agent.name):
            yield f"Once the whole task is done, end your reply with {ending.keyword}."
    if agent.asks_questions:
        yield "If you cannot go on without a fact from the person, reply `QUESTION: ...`."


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
    if rubric.required_words:
        yield f"Include: {', '.join(rubric.required_words)}."
    if rubric.banned_phrases:
        yield f"Never write: {'; '.join(rubric.banned_phrases)}."
    if rubric.ends_with_question:
        yield "End with a question."
    yield from rubric.judged
