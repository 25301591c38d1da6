"""Turns an agent's reply into the facts that the log records about it."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from threadcrew.agent.replies import python_source, signals
from threadcrew.agent.replies.code import Code, find_code
from threadcrew.agent.replies.equipment import Equipment, module_name
from threadcrew.agent.replies.examples import is_an_example
from threadcrew.agent.replies.fences import fenced, split_fences
from threadcrew.agent.replies.reasoning import (
    CUT_OFF_THINKING,
    split_reasoning,
    was_cut_off_thinking,
)
from threadcrew.conversation.events import Assignment, CodeFile, Notice, Proposal, Setback
from threadcrew.conversation.state import Run, State
from threadcrew.languages import DELIVERED_ONLY, PYTHON, as_argument, is_test_file, language_of
from threadcrew.models.interface import Completion, ToolCall
from threadcrew.sandbox.guest.protocol import MORE_REQUIREMENTS, REQUIREMENTS
from threadcrew.sandbox.interface import INSTALLED_PACKAGES
from threadcrew.schemas import misfit
from threadcrew.teams.agents import Agent
from threadcrew.teams.checks import RubricCheck
from threadcrew.teams.endings import DEFAULT_KEYWORD, Keyword, conditions
from threadcrew.teams.team import Team
from threadcrew.text import counted

MAX_CALLS_IN_A_REPLY = 32
ONLY_THESE_PACKAGES = (
    f"Use only the standard library, {', '.join(INSTALLED_PACKAGES)} and what else is installed."
)

_HAS_A_MAIN = re.compile(r"""__name__ == ["']__main__|\b(func|fn) main\(|require\.main ===""")
_STARTS = ("index", "app", "run", "cli")

_SETBACKS: dict[Setback, tuple[str, str]] = {
    "empty": ("The reply was empty.", "Reply again."),
    "truncated": (
        "The reply was cut off at the token limit, so its code was not run.",
        "Write a shorter, complete version.",
    ),
    "repeated": (
        "The reply was the same as an earlier attempt, so it was not tried again.",
        "Try a different approach.",
    ),
    "no_code": ("The reply held no code.", "Give the whole program in one fenced block."),
    "no_packages": (
        "The sandbox cannot reach a package index, so nothing can be installed.",
        ONLY_THESE_PACKAGES,
    ),
    "malformed": ("The reply did not fit the agent's schema.", "Reply with JSON only:"),
}
_STILL_THINKING = Notice(text=CUT_OFF_THINKING, advice="Think less, and take a smaller step.")
_NOTHING_TO_CHECK = Notice(
    text="The reply came with no work that could be checked.",
    advice="Write the files or run the code that the task needs, and then answer.",
)


@dataclass(frozen=True)
class Reading:
    text: str = ""
    """What people are shown."""
    setback: Setback | None = None
    notice: Notice | None = None
    proposal: Proposal | None = None
    documents: tuple[CodeFile, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()
    question: str | None = None
    approves: bool | None = None
    keywords: tuple[str, ...] = ()
    assignments: tuple[Assignment, ...] = ()
    actions: tuple[str, ...] = ()
    refused: int = 0
    submits: bool = False
    untraced: tuple[str, ...] = ()
    at_limit: str | None = None


@dataclass(frozen=True)
class Terms:
    """What the agent was offered and told for this turn."""

    equipment: Equipment
    actions: frozenset[str]
    steps_left: int
    at_limit: str | None = None
    after_a_program: bool = False
    may_go_on: bool = True


def read_reply(completion: Completion, agent: Agent, state: State, terms: Terms) -> Reading:
    run = state.active
    text, keywords = spoken_part(completion.text, agent, keywords_of(run.frame.team))
    if terms.at_limit:
        approves = signals.read_verdict(text) if agent.is_critic else None
        last = Reading(text, keywords=keywords, approves=approves, at_limit=terms.at_limit)
        return replace(last, submits=_has_work_to_submit(agent, state))
    if completion.tool_calls and not completion.truncated and terms.may_go_on:
        return _with_calls(text, completion.tool_calls, run, terms)
    if terms.after_a_program:
        return _after_a_program(text, agent, state, terms, truncated=completion.truncated)
    if completion.tool_calls or completion.lost_a_call:
        return _setback("truncated")
    if was_cut_off_thinking(completion):
        return Reading(setback="truncated", notice=_STILL_THINKING)
    team = run.frame.team
    # In a group, the keyword alone is how an agent says that it has nothing to add.
    if not text and not (keywords and team.ending):
        return _setback("empty")
    if agent.output_schema and (problem := _misfit_reply(text, agent)):
        return _setback("malformed", text, detail=problem)
    draft = state.active.draft
    if draft and draft.failed and draft.text == text:
        return _setback("repeated")
    before, question = signals.take_question(text)
    if question and agent.asks_questions:
        return Reading(before, question=question)

    cut_off = Notice(text="The reply was cut off at the token limit.")
    reading = Reading(text, keywords=keywords, notice=cut_off if completion.truncated else None)
    if agent.is_critic:
        return replace(reading, approves=signals.read_verdict(text))
    if agent == team.supervisor:
        assignments = signals.read_assignments(
            text, [each.name for each in team.speakers], first=not state.active.frame.spoken
        )
        reading = replace(reading, assignments=assignments)
    if not agent.writes_code or reading.assignments:
        return reading
    if agent.name not in run.acting:
        return _with_code(reading, agent, state, terms.equipment, truncated=completion.truncated)
    if _has_work_to_submit(agent, state):
        return replace(reading, submits=True)
    return Reading(text, "no_code", _NOTHING_TO_CHECK) if _owes_code(agent, run) else reading


def sent_back(agent: Agent, figures: tuple[str, ...]) -> Reading:
    notice = Notice(
        text=f"Checking figures that no output shows: {'; '.join(figures)}.",
        advice="The person has not seen that answer. Compute those figures with code or drop "
        "them. One that is no finding, but a setting or advice, can stay if you put it in "
        "backticks. Then give the whole answer again, with no word of this.",
        to=agent.name,
    )
    return Reading(untraced=figures, notice=notice)


def _with_calls(text: str, calls: tuple[ToolCall, ...], run: Run, terms: Terms) -> Reading:
    made = steps = 0
    for call in calls[:MAX_CALLS_IN_A_REPLY]:
        is_a_step = call.name in terms.actions or run.calls_are_steps
        if is_a_step and (steps := steps + 1) > terms.steps_left:
            break
        made += 1
    refused = len(calls) - made
    notice = Notice(text=f"Over the limit, and so not made: {counted(refused, 'call')}.")
    actions = tuple(sorted(terms.actions & {call.name for call in calls}))
    return Reading(
        text, notice=notice if refused else None, tool_calls=calls, actions=actions, refused=refused
    )


def _has_work_to_submit(agent: Agent, state: State) -> bool:
    """No check runs unless a card has listed it, or one is about to."""
    run = state.active
    if not agent.writes_code or agent.is_critic or agent.name not in run.acting:
        return False
    checks = state.checks_on()
    is_covered = bool(state.outstanding) or all(check in run.covered for check in checks)
    return is_covered and (run.has_changes or any(check in run.unmet_checks for check in checks))


def _after_a_program(
    text: str, agent: Agent, state: State, terms: Terms, *, truncated: bool
) -> Reading:
    """The next program, or else the answer without a repeat of the code that has run."""
    run = state.active
    assert run.code and run.code.proposal
    if run.needs:
        return Reading(text)
    ran = run.code.proposal
    blocks, prose = split_fences(text)
    if terms.may_go_on:
        reading = _with_code(Reading(text), agent, state, terms.equipment, truncated=truncated)
        if reading.proposal and not is_an_example(reading.proposal, ran):
            return reading
        code = "".join(file.code for file in ran.files)
        if blocks and all(block.code not in code for block in blocks):
            return Reading(text)
    # Nothing here is run, and a program that is shown without a card would only mislead.
    return Reading("" if python_source.is_program(text) else prose.strip())


def keywords_of(team: Team) -> list[str]:
    endings = {each.keyword for each in conditions(team.ending) if isinstance(each, Keyword)}
    return sorted({DEFAULT_KEYWORD, *endings})


def spoken_part(reply: str, agent: Agent, keywords: list[str]) -> tuple[str, tuple[str, ...]]:
    """The reply without reasoning, its own label or keywords; and those keywords."""
    text, _ = split_reasoning(reply)
    text = re.sub(rf"\A\s*\**{re.escape(agent.name)}\**:\**\s*", "", text)
    text, found = signals.take_keywords(text, keywords)
    return text.strip(), found


def _setback(kind: Setback, shown: str = "", detail: str = "") -> Reading:
    text, advice = _SETBACKS[kind]
    return Reading(shown, kind, Notice(text=text, advice=f"{advice} {detail}".strip()))


def _misfit_reply(text: str, agent: Agent) -> str | None:
    value = signals.read_json(text)
    return "this is not JSON." if value is None else misfit(value, agent.output_schema or {})


def _with_code(
    reading: Reading, agent: Agent, state: State, equipment: Equipment, *, truncated: bool
) -> Reading:
    run = state.active
    stem = {"TestGenAgent": "test_main", "DocGenAgent": None}.get(agent.type, "main")
    code = find_code(
        reading.text, stem=stem, existing=state.workspace, languages=equipment.languages
    )
    if truncated and code.unfinished:
        return _setback("truncated")
    if _needs_an_install(code, equipment):
        return _setback("no_packages", reading.text)
    if code.unfenced:
        reading = replace(reading, text=fenced(code.files[0].code, code.files[0].language))

    files = _aimed_tests(code.files, state) if agent.type == "TestGenAgent" else code.files
    if agent.type == "DocGenAgent" and not files and reading.text:
        path = "USAGE.md" if "README.md" in state.given else "README.md"
        files = (CodeFile(path=path, language="markdown", code=_readme(reading.text)),)
    if equipment.can_install:
        files += _requirements(code, equipment, state)
    proposal = _proposal(files, agent, state, equipment)
    if proposal is None:
        # Small models sometimes call a tool that they have made up, in place of writing code.
        if _owes_code(agent, run) or reading.text.startswith("<tool_call>"):
            return _setback("no_code", reading.text)
        return replace(
            reading, documents=files, notice=_not_run(files, equipment) or reading.notice
        )
    if proposal in run.rejected:
        return _setback("repeated")
    if run.code and proposal == run.code.proposal and run.sound:
        return reading  # Quoting code that has already run does not run it again.
    return replace(reading, proposal=proposal)


def _readme(text: str) -> str:
    blocks, _ = split_fences(text)
    is_wrapped = len(blocks) == 1 and blocks[0].label in ("markdown", "md")
    return blocks[0].code if is_wrapped else f"{text}\n"


def _not_run(files: tuple[CodeFile, ...], equipment: Equipment) -> Notice | None:
    def lacks(file: CodeFile) -> str | None:
        if language := equipment.languages.of(file.path):
            return language.needs
        return file.language if file.language in DELIVERED_ONLY else None

    if not (unrun := {file.path: lack for file in files if (lack := lacks(file))}):
        return None
    lacking = " or ".join(dict.fromkeys(unrun.values()))
    return Notice(text=f"{', '.join(unrun)}: not run, as the sandbox has no {lacking}.")


def _needs_an_install(code: Code, equipment: Equipment) -> bool:
    if equipment.can_install:
        return False
    if not code.files:
        return bool(code.wants)
    imported = {name for file in code.files for name in python_source.imports(file.code)}
    lacking = {module_name(package) for package in equipment.lacking(code.wants)}
    return not lacking.isdisjoint(name.casefold() for name in imported)


def _requirements(code: Code, equipment: Equipment, state: State) -> tuple[CodeFile, ...]:
    """A `pip install` line becomes a file, which the card shows and the checks install too."""
    wanted = equipment.lacking(code.wants)
    if not (wanted and code.files) or any(file.path == REQUIREMENTS for file in code.files):
        return ()
    lines = "".join(f"{package}\n" for package in dict.fromkeys(wanted))
    path = MORE_REQUIREMENTS if REQUIREMENTS in state.given else REQUIREMENTS
    return (CodeFile(path=path, language="text", code=lines),)


def _aimed_tests(files: tuple[CodeFile, ...], state: State) -> tuple[CodeFile, ...]:
    """A test agent's files: only tests, none in place of a person's, aimed at the real code."""
    run = state.active
    sources = {path: file.preview or "" for path, file in state.given.items()}
    if run.program and run.program.proposal:
        sources |= {file.path: file.code for file in run.program.proposal.files}
    aimed = []
    for file in files:
        if language_of(file.path) != PYTHON or not is_test_file(file.path):
            continue
        path, code = PurePosixPath(file.path), file.code
        for source_path, source in sources.items():
            if language_of(source_path) == PYTHON and not is_test_file(source_path):
                names = {n for n in python_source.definitions(source) if not n.startswith("test")}
                code = python_source.aim_tests(code, source_path.removesuffix(".py"), names)
        if file.path in state.given:
            path = path.with_stem(f"{path.stem}_more")
        aimed.append(CodeFile(path=str(path), language=file.language, code=code))
    return tuple(aimed)


def _proposal(
    files: tuple[CodeFile, ...], agent: Agent, state: State, equipment: Equipment
) -> Proposal | None:
    run, languages = state.active, equipment.languages
    runnable = [file for file in files if languages.can_run(languages.of(file.path))]
    if not runnable:
        # Other files can change what checked code does, so they too lead to a run and its checks.
        only_prose = all(f.path.endswith(".md") and f.path not in state.workspace for f in files)
        if only_prose or not (run.code and run.code.proposal and run.code.checks):
            return None
        return Proposal(files=files, command=run.code.proposal.command)
    programs = [file for file in runnable if not is_test_file(file.path)] or runnable
    if agent.type != "TestGenAgent" and (earlier := _project_command(programs, state)):
        return Proposal(files=files, command=earlier)
    entry = max(reversed(programs), key=_looks_like_the_start)
    language = languages.of(entry.path)
    assert language
    start = language.run
    if agent.type == "TestGenAgent":
        start = language.check_syntax  # The tests themselves run as a check.
    elif language == PYTHON and is_test_file(entry.path) and "def test" in entry.code:
        start = ("pytest", "-q")
    others = (file for file in files if file is not entry)
    return Proposal(files=(entry, *others), command=(*start, as_argument(entry.path)))


def _looks_like_the_start(file: CodeFile) -> tuple[bool, ...]:
    stem = PurePosixPath(file.path).stem
    return (
        file.language != "sql",
        stem == "main",
        bool(_HAS_A_MAIN.search(file.code)),
        stem in _STARTS,
    )


def _project_command(programs: list[CodeFile], state: State) -> tuple[str, ...] | None:
    """Where a reply mends only some parts of the last project, the project is what runs again."""
    last = state.active.program and state.active.program.proposal
    if not last:
        return None
    start, mended = last.command[-1].removeprefix("./"), {file.path for file in programs}
    is_a_part = mended <= state.active.project - {start}
    return last.command if is_a_part and not any(map(is_test_file, mended)) else None


def _owes_code(agent: Agent, run: Run) -> bool:
    """In a group, someone else may yet write it."""
    if run.frame.team.pattern == "group" or agent.type == "DocGenAgent":
        return False
    if agent.type == "TestGenAgent" or (run.code and run.code.failed):
        return True
    return any(not isinstance(check, RubricCheck) for check in run.unmet_checks)
