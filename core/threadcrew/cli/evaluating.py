"""`threadcrew eval`."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from rich import progress as bars
from rich.table import Column, Table

from threadcrew.access.quotas import Quotas
from threadcrew.cli.console import TerminalProgress, err, out
from threadcrew.cli.interrupting import until_interrupted
from threadcrew.cli.running import named_or_loaded
from threadcrew.conversation.caps import within
from threadcrew.crew.crew import Crew, internals
from threadcrew.display import printable
from threadcrew.effects.database_rules import admit
from threadcrew.errors import InvalidInput, NotAllowed
from threadcrew.evaluation.changes import Changes
from threadcrew.evaluation.company import Company, Situation, apart, without_company
from threadcrew.evaluation.evaluation import Evaluation
from threadcrew.evaluation.report import Report, Totals
from threadcrew.evaluation.results import ResultsFile, Score
from threadcrew.evaluation.scoring import Examiner
from threadcrew.evaluation.solvers import Contender, OneShot, WholeTeam
from threadcrew.evaluation.task import Task
from threadcrew.evaluation.task_files import read_tasks
from threadcrew.models.choose import open_model
from threadcrew.sandbox.choose import open_sandbox
from threadcrew.settings import Settings
from threadcrew.teams.team import Team
from threadcrew.text import counted

_MAX_SHOWN_CHARACTERS = 200


async def evaluate(
    settings: Settings,
    team: str,
    file: Path,
    *,
    chosen: slice,
    results: Path | None,
    one_shot: bool,
    jobs: int,
    yes: bool,
    with_company: bool,
    fail_on_regression: bool,
    as_json: bool,
) -> bool:
    """True if every task has its score, and none has regressed where that counts."""
    all_tasks, progress = read_tasks(file), TerminalProgress()
    if not (tasks := all_tasks[chosen]):
        raise InvalidInput(f"{file} has {counted(len(all_tasks), 'task')}. Lower --skip.")
    model, sandbox = open_model(settings, progress), open_sandbox(settings, progress)
    async with AsyncExitStack() as stack:
        named, company = named_or_loaded(team), None
        if with_company:
            company = await Company.read(settings, named, tasks)
            named = company.team
            settings = apart(settings, Path(stack.enter_context(TemporaryDirectory())))
        crew = Crew(settings, model=model, _sandbox=sandbox, _progress=progress)
        parts = internals(await stack.enter_async_context(crew))
        loaded = parts.teams.get(named) if isinstance(named, str) else named
        _check_suits(loaded, tasks)
        situations = _situations(settings, loaded, tasks, company)
        examiner = Examiner(sandbox, within(settings.ceilings, loaded.sandbox), settings.workspace)
        quotas = Quotas(parts.store, settings.limits)
        contenders: list[Contender] = [
            WholeTeam(crew, quotas, loaded, examiner, yes, situations, is_apart=with_company)
        ]
        if one_shot:
            agents = [agent for each in loaded.with_subteams() for agent in each.agents]
            author = max(agents, key=lambda agent: agent.writes_code)
            contenders.append(OneShot(model, author, examiner, settings))
        kept = ResultsFile(results or _results_for(file))
        evaluation = Evaluation(tasks, contenders, kept)
        if evaluation.to_do:
            await parts.prepare(loaded)
            await until_interrupted(_run_with_a_bar(evaluation, len(tasks) * len(contenders), jobs))
    report = evaluation.report()
    if as_json:
        print(report.model_dump_json())
    elif report.team.tasks:
        _show(report)
        if report.changes:
            _show_changes(report.changes, kept.last_time, evaluation.team_scores())
    err.print(printable(f"Each task's result is in {kept.path}."), style="dim", soft_wrap=True)
    if left := len(report.not_scored):
        err.print(f"Not scored: {counted(left, 'task')}. Repeat the command to go on.")
    broken = report.changes and (report.changes.newly_failing or report.changes.still_failing)
    return not (left or (fail_on_regression and broken))


def _results_for(tasks: Path) -> Path:
    name = (tasks.resolve() if tasks.is_dir() else tasks).name  # A folder may be given as ".".
    return Path(f"{name.partition('.')[0]}.results.jsonl")


def _situations(
    settings: Settings, team: Team, tasks: Sequence[Task], company: Company | None
) -> dict[str, Situation]:
    """Says what the runs will know, and in whose name they ask."""
    if company is None:
        if any(task.asked for task in tasks):
            err.print("To use the notes and databases of where tasks were asked, add --company.")
        return dict.fromkeys((task.id for task in tasks), without_company(settings, team))
    situations = company.situations(settings, tasks)
    for line in dict.fromkeys(_described(settings, each) for each in situations.values()):
        err.print(printable(line), style="dim", soft_wrap=True)
    return situations


def _described(settings: Settings, situation: Situation) -> str:
    given, asker = situation.briefing, situation.asker
    known = f"{counted(len(given.notes), 'note')} and {counted(len(given.skills), 'skill')}"
    line = f"Asking as {asker.id} in {given.scope}, with {known}."
    for name in settings.databases:
        try:
            admit(settings, name, [asker])
        except NotAllowed:
            line += f" The database {name} is not open to them."
    return line


def _check_suits(team: Team, tasks: Sequence[Task]) -> None:
    for task in tasks:
        if task.hidden_tests and not team.runs_code:
            raise InvalidInput(
                f"The task {task.id} is scored by tests, and the team {team.name} writes no code. "
                "Choose another team, or score it with `expect`."
            )
        try:
            team.with_checks(task.checks)
        except InvalidInput as error:
            raise InvalidInput(f"The task {task.id} does not suit this team. {error}") from None


async def _run_with_a_bar(evaluation: Evaluation, total: int, jobs: int) -> None:
    if done := total - len(evaluation.to_do):
        err.print(f"Going on, with {done} of {total} scores known.", style="dim")
    columns = (bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeElapsedColumn())
    remaining = bars.TimeRemainingColumn()
    with bars.Progress(
        *columns, remaining, console=err, speed_estimate_period=3600, disable=not err.is_terminal
    ) as display:
        bar = display.add_task("", total=total, completed=done)

        def observe(task: Task, contender: Contender, score: Score | Exception) -> None:
            subject = task.id if contender.name == "team" else f"{task.id}, one shot"
            err.print(printable(f"{subject}: {_in_words(score)}"), soft_wrap=True)
            display.advance(bar)

        await evaluation.run(jobs, observe)


def _in_words(score: Score | Exception) -> str:
    if isinstance(score, Exception):
        return f"not scored. {score}"
    facts = [counted(score.tokens, "token"), f"{score.seconds:.0f} s"]
    if score.outcome:
        facts[:0] = [score.outcome, counted(score.attempts, "attempt")]
    return f"{'solved' if score.solved else 'not solved'} ({', '.join(facts)})"


def _show(report: Report) -> None:
    team, alone = report.team, report.one_shot
    columns = {"Team": team, "One shot": alone} if alone else {"Team": team}
    table = Table("", *(Column(title, justify="right") for title in columns), box=None)
    rows: dict[str, Callable[[Totals], str]] = {
        "Solved": lambda each: _share(each.solved, each.tasks),
        "At the first attempt": lambda each: _share(each.solved_at_first, each.tasks),
        "Verified, but wrong": lambda each: _share(each.wrongly_verified, each.verified),
        "Tokens": lambda each: f"{each.tokens:,}",
        "Cost": lambda each: "unknown" if each.usd is None else f"${each.usd:,.4f}",
        "Seconds of work": lambda each: f"{each.seconds:,.0f}",
    }
    for title, cell in rows.items():
        table.add_row(title, *map(cell, columns.values()))
    out.print(table)
    if paired := report.paired:
        out.print(
            f"Only the team solved {len(paired.wins)}, and only the one shot {len(paired.losses)} "
            f"(sign test: p = {paired.p_value:.2g})."
        )


def _show_changes(changes: Changes, last: Mapping[str, Score], now: Mapping[str, Score]) -> None:
    titles = {
        "Newly failing": changes.newly_failing,
        "Still failing, and once passed": changes.still_failing,
        "Newly passing": changes.newly_passing,
        "Same score, another answer": changes.changed,
    }
    out.print("\nSince the last time:" + ("" if any(titles.values()) else " no task changed."))
    for title, ids in titles.items():
        for id in ids:
            before, score = last[id], now[id]
            texts = {"Was": before.answer != score.answer and before.answer, "Now": score.answer}
            out.print(printable(f"{title}: {id}"), style="bold", soft_wrap=True)
            for label, text in (texts | {"Why": score.problem}).items():
                if text:
                    line = f"  {label}: {' '.join(text.split())[:_MAX_SHOWN_CHARACTERS]}"
                    out.print(printable(line), soft_wrap=True)


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.0%})" if whole else "-"
