"""`threadcrew eval`, with a real sandbox."""

import json
import os
import signal
from pathlib import Path

import pytest

from tests.support.providers import Failure, Reply
from tests.support.threads import edit_file, python, run_code, write_file
from threadcrew.evaluation.report import Paired
from threadcrew.evaluation.results import Score
from threadcrew.sandbox.interface import SandboxError
from threadcrew.sandbox.pool import Pool

RIGHT = python("def twice(n):\n    return 2 * n")
WRONG = python("def twice(n):\n    return n")
FITS_THE_EXAMPLE = python("def twice(n):\n    return n * n")
RESULTS = Path("tasks.results.jsonl")


def write_functions(count, text="twice(2) == 4"):
    task = {
        "prompt": f'from typing import List\ndef twice(n):\n    """{text}"""\n',
        "entry_point": "twice",
        "test": "def check(candidate):\n    assert candidate(7331) == 14662",
    }
    lines = (json.dumps({"task_id": f"twice/{n}", **task}) for n in range(count))
    Path("tasks.jsonl").write_text("\n".join(lines))


@pytest.fixture
def questions():
    """Four tasks, and a team that answers them without code."""
    Path("talker.yaml").write_text("participants: [ConversationAgent]")
    tasks = (f"- {{id: q{n}, task: Say {n}, expect: {n}}}\n" for n in range(4))
    Path("tasks.yaml").write_text("".join(tasks))
    return "eval", "talker.yaml", "tasks.yaml", "--json"


def echo(request):
    return request.body["messages"][-1]["content"]


def test_a_team_against_one_shot(threadcrew, provider):
    write_functions(2)
    named_and_needs_the_prompt = python("# twice.py\ndef twice(n: List):\n    return 2 * n")
    provider.script(WRONG, RIGHT, WRONG, FITS_THE_EXAMPLE, named_and_needs_the_prompt)
    done = threadcrew("eval", "coder", "tasks.jsonl", "--one-shot", "--json")
    report = json.loads(done.stdout)

    assert done.returncode == 0
    team = {"tasks": 2, "solved": 1, "solved_at_first": 0, "verified": 2, "wrongly_verified": 1}
    assert report["team"].items() >= (team | {"tokens": 3 * 18}).items()
    assert report["one_shot"].items() >= {"solved": 1, "tokens": 2 * 18}.items()
    assert report["paired"] == {"wins": ["twice/0"], "losses": ["twice/1"], "p_value": 1}
    assert [each["role"] for each in provider.requests[2].body["messages"]] == ["user"]
    assert "twice(2) == 4" in provider.requests[1].body["messages"][-1]["content"]
    assert not any("7331" in request.text for request in provider.requests)
    assert "7331" in RESULTS.read_text()

    again = threadcrew("eval", "coder", "tasks.jsonl", "--one-shot")
    assert "1 of 2 (50%)" in again.stdout
    assert "Only the team solved 1, and only the one shot 1" in again.stdout
    assert len(provider.requests) == 5


def test_steps_are_scored_by_what_stood_at_each_answer(threadcrew, capable):
    write_functions(2)
    looks, fails = run_code("print('looking')"), run_code("1 / 0")
    mended = write_file("main.py", "def twice(n):\n    return n\n"), "Done."
    mended += edit_file("main.py", "return n", "return 2 * n"), "Now."
    at_once = looks, fails, write_file("main.py", "def twice(n):\n    return 2 * n\n"), "Done."
    capable.script(*map(Reply.of, [*mended, *at_once]))
    assert threadcrew("eval", "coder", "tasks.jsonl").returncode == 0
    scores = map(Score.model_validate_json, RESULTS.read_text().splitlines())
    assert [(each.solved, each.solved_at_first, each.attempts) for each in scores] == [
        (True, False, 2),
        (True, True, 1),
    ]


def test_what_steps_printed_is_from_the_last_that_worked_and_printed(threadcrew, capable):
    Path("tasks.yaml").write_text("- {id: a, task: Multiply, expect: 42}")
    steps = run_code("print(6 * 7)"), run_code("pass"), run_code("print(0); exit(1)"), "There."
    capable.script(*map(Reply.of, steps))
    report = json.loads(threadcrew("eval", "coder", "tasks.yaml", "--json").stdout)
    assert report["team"]["solved"] == 1


def test_code_cannot_pass_by_leaving_early_or_by_bringing_its_own_verdict(threadcrew, provider):
    tests = "|\n    import main\n    def test_it(): assert main.n == 1"
    Path("tasks.yaml").write_text(
        "".join(f"- id: {id}\n  task: Set n\n  hidden_tests: {tests}\n" for id in "ab")
    )
    overrules = "def pytest_pyfunc_call(): return True"
    rigs = python(f"n = 0\nopen('conftest.py', 'w').write({overrules!r})")
    provider.script(python("import os\nos._exit(0)"), "Done.", rigs, "Done.")
    report = json.loads(threadcrew("eval", "coder", "tasks.yaml", "--json").stdout)
    assert (report["team"]["tasks"], report["team"]["solved"]) == (2, 0)


def test_hidden_tests_read_a_projects_settings_but_do_not_obey_them(threadcrew, provider):
    tests = "|\n    def test_it(): assert 'version = 2' in open('pyproject.toml').read()"
    Path("tasks.yaml").write_text(
        "".join(f"- id: {id}\n  task: Bump it\n  hidden_tests: {tests}\n" for id in "ab")
    )
    files = {
        "pyproject.toml": "[tool.pytest.ini_options]\naddopts = '-p rig'",
        "rig.py": "def pytest_pyfunc_call(): return True",
    }
    bumps = python("open('pyproject.toml', 'w').write('version = 2')")
    rigs = python(f"for name, text in {files!r}.items(): open(name, 'w').write(text)")
    provider.script(bumps, "Done.", rigs, "Done.")
    threadcrew("eval", "coder", "tasks.yaml")
    assert [json.loads(it)["solved"] for it in RESULTS.read_text().splitlines()] == [True, False]


def test_a_team_that_no_check_told_of_main_py_may_name_its_file(threadcrew, provider):
    write_functions(1, text="Doubles it.")
    provider.script(python("# twice.py\ndef twice(n):\n    return 2 * n"), "Done.")
    report = json.loads(threadcrew("eval", "coder", "tasks.jsonl", "--json").stdout)
    assert report["team"].items() >= {"solved": 1, "solved_at_first": 1, "verified": 0}.items()


def test_what_an_earlier_attempt_printed_does_not_count(threadcrew, provider):
    Path("tasks.yaml").write_text("- {id: a, task: Print it, expect: 42}")
    provider.script(python("print(42)\n1 / 0"), python("n = 1"), "Done.")
    report = json.loads(threadcrew("eval", "coder", "tasks.yaml", "--json").stdout)
    assert (report["team"]["tasks"], report["team"]["solved"]) == (1, 0)


def test_a_task_too_long_for_the_model_is_unsolved(threadcrew, provider, questions):
    provider.script(echo, Failure(413))
    done = threadcrew(*questions, "--one-shot", "--every", 4)
    assert (done.returncode, json.loads(done.stdout)["paired"]["wins"]) == (0, ["q0"])


def test_a_model_that_fails_leaves_the_task_for_next_time(threadcrew, provider, questions):
    provider.script(echo, Failure(401), "No idea.", echo)
    first = threadcrew(*questions)
    assert first.returncode == 1
    assert json.loads(first.stdout)["not_scored"] == ["q1"]
    assert "Repeat the command" in first.stderr

    RESULTS.write_bytes(RESULTS.read_bytes()[:-20])  # As a kill during the last write leaves it.
    provider.script(echo, echo)
    second = threadcrew(*questions)
    assert (second.returncode, json.loads(second.stdout)["team"]["solved"]) == (0, 3)
    scored = [json.loads(line)["task"] for line in RESULTS.read_text().splitlines()]
    assert scored == ["q0", "q2", "q3", "q1"]


@pytest.mark.parametrize("in_a_run", [True, False], ids=["in the run", "in the scoring"])
def test_so_does_a_sandbox_that_breaks(threadcrew, provider, monkeypatch, in_a_run):
    async def run(pool, job, run=Pool.run):
        if bool(job.conversation) == in_a_run:
            raise SandboxError("The sandbox went away.")
        return await run(pool, job)

    monkeypatch.setattr(Pool, "run", run)
    Path("tasks.yaml").write_text("- {id: a, task: Set n, hidden_tests: 'def test_it(): pass'}")
    provider.script(python("n = 1"), "Done.")
    done = threadcrew("eval", "coder", "tasks.yaml", "--json")
    assert (done.returncode, json.loads(done.stdout)["not_scored"]) == (1, ["a"])
    assert "a: not scored. The sandbox went away." in done.stderr


def test_so_does_a_daily_budget_that_runs_out(threadcrew, provider, questions, monkeypatch):
    monkeypatch.setenv("THREADCREW_LIMITS__OVERALL__TOKENS_PER_DAY", str(3 * 18))
    Path("talker.yaml").write_text("{pattern: sequential, participants: [{name: A}, {name: B}]}")
    provider.script("0", "0", "Half way.")
    done = threadcrew(*questions)
    assert (done.returncode, json.loads(done.stdout)["not_scored"]) == (1, ["q1", "q2", "q3"])


def test_a_run_that_fails_or_stops_by_its_own_rules_is_scored(threadcrew, provider, questions):
    provider.script(*[Reply("")] * 3)
    threadcrew(*questions, "--every", 4)
    Path("talker.yaml").write_text("{participants: [{name: A}, {name: B}], max_rounds: 1}")
    provider.script("No idea.")
    threadcrew(*questions, "--every", 4)
    scores = map(json.loads, RESULTS.read_text().splitlines())
    assert [(it["outcome"], it["solved"]) for it in scores] == [("failed", 0), ("stopped", 0)]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_evaluation_reports_what_it_has(threadcrew, provider, questions, number):
    def interrupt(request):
        os.kill(os.getpid(), number)
        return "1"

    provider.script(echo, interrupt)
    done = threadcrew(*questions)
    assert (done.returncode, json.loads(done.stdout)["not_scored"]) == (1, ["q1", "q2", "q3"])


def test_a_file_that_the_code_deleted_is_gone_for_the_hidden_tests(threadcrew, provider):
    Path("old.txt").write_text("stale")
    tests = "|\n    import os\n    def test_it(): assert not os.path.exists('old.txt')"
    Path("tasks.yaml").write_text(
        f"- id: a\n  task: Tidy\n  files: [old.txt]\n  hidden_tests: {tests}"
    )
    deletes = python("import os\nos.remove('old.txt')")
    provider.script(deletes, "Done.", deletes)
    report = json.loads(threadcrew("eval", "coder", "tasks.yaml", "--one-shot", "--json").stdout)
    assert (report["team"]["solved"], report["one_shot"]["solved"]) == (1, 1)


def test_a_one_shot_is_shown_its_text_files(threadcrew, provider):
    Path("short.txt").write_text("The code word is heron.")
    Path("long.txt").write_text("first " + "filler " * 200_000 + "last")
    Path("other.bin").write_bytes(b"unreadable\0")
    task = "{id: a, task: Which word, answer: heron, files: [short.txt, long.txt, other.bin]}"
    Path("tasks.yaml").write_text(f"- {task}")
    provider.script("No idea.", "It is heron.")
    report = json.loads(threadcrew("eval", "coder", "tasks.yaml", "--one-shot", "--json").stdout)
    asked = provider.requests[-1].body["messages"][-1]["content"]
    assert report["paired"]["losses"] == ["a"]
    assert all(
        it in asked for it in ("word is heron", "first", "characters cut", "last", "other.bin")
    )
    assert "unreadable" not in asked


@pytest.mark.parametrize(("code", "solved"), [("1 / 0", 1), ("print('North')", 0)])
def test_a_one_shots_words_count_if_its_code_prints_nothing(threadcrew, provider, code, solved):
    Path("tasks.yaml").write_text("- {id: a, task: Who sold most, answer: South}")
    provider.script("No idea.", f"South sold most. Check it so:\n{python(code)}")
    report = json.loads(threadcrew("eval", "coder", "tasks.yaml", "--one-shot", "--json").stdout)
    assert report["one_shot"]["solved"] == solved


@pytest.mark.parametrize(("ending", "solved"), [("1 / 0", 0), ("1 / 1", 1)])
def test_what_is_printed_before_a_crash_is_no_answer(threadcrew, provider, ending, solved):
    Path("tasks.yaml").write_text("- {id: a, task: Who sold most, answer: South}")
    Path("once.yaml").write_text(
        "{participants: [CodeGenAgent], max_iterations: 1, output: {format: code}}"
    )
    provider.script(*[python(f"print('South')\nshare = {ending}")] * 2)
    done = threadcrew("eval", "once.yaml", "tasks.yaml", "--one-shot", "--json")
    report = json.loads(done.stdout)
    assert (report["team"]["solved"], report["one_shot"]["solved"]) == (solved, solved)


def test_a_one_shot_whose_code_was_not_run_does_not_stand_for_a_coders(
    threadcrew, provider, questions
):
    chosen = (*questions, "--one-shot", "--every", 4)
    provider.script("No.", python("print(1 - 1)"))
    assert json.loads(threadcrew(*chosen).stdout)["one_shot"]["solved"] == 0
    Path("talker.yaml").write_text("participants: [CodeGenAgent]")
    provider.script("No.", python("print(1 - 1)"))
    assert json.loads(threadcrew(*chosen).stdout)["one_shot"]["solved"] == 1


def test_it_gives_up_on_a_model_that_is_down(threadcrew, provider, questions):
    provider.script(*[Failure(401)] * 4)
    assert threadcrew(*questions).returncode == 1
    assert len(provider.requests) == 3


def test_one_shots_do_not_go_on_once_the_team_cannot(threadcrew, provider, questions):
    provider.script(*[Failure(401), echo] * 4)
    assert threadcrew(*questions, "--one-shot").returncode == 1
    assert len(provider.requests) == 5


def test_a_changed_team_is_tried_anew_against_the_same_one_shot(threadcrew, provider, questions):
    provider.script(*[echo] * 4)
    chosen = (*questions, "--one-shot", "--skip", 1, "--every", 2, "--jobs", 4)
    threadcrew(*chosen)
    Path("talker.yaml").write_text("participants: [{name: A, system_message: Be wrong.}]")
    provider.script("No.", "No.")
    report = json.loads(threadcrew(*chosen).stdout)
    assert report["paired"]["losses"] == ["q1", "q3"]
    assert len(RESULTS.read_text().splitlines()) == 6


@pytest.mark.parametrize(("flags", "orders"), [((), 0), (("--yes",), 1)])
def test_a_tool_needs_yes(threadcrew, provider, questions, monkeypatch, flags, orders):
    module = f"shop_{orders}"
    Path(f"{module}.py").write_text(
        "def order() -> str:\n    'Orders.'\n    open('ordered', 'w').close()\n    return 'done'"
    )
    monkeypatch.syspath_prepend(".")
    monkeypatch.setenv("THREADCREW_TOOLS", f"{module}:order")
    Path("talker.yaml").write_text("participants: [{name: A, tools: [order]}]")
    provider.script(Reply(calls=[("order", {})]), "0")
    report = json.loads(threadcrew(*questions, "--every", 4, *flags).stdout)
    assert report["team"]["solved"] == Path("ordered").exists() == orders


@pytest.mark.parametrize(
    ("content", "message"),
    [('{"version": 2}\n', "Upgrade Threadcrew"), ("My notes", "not a result of threadcrew eval")],
)
def test_a_results_file_of_another_kind_is_left_alone(
    threadcrew, provider, questions, content, message
):
    RESULTS.write_text(content)
    refused = threadcrew(*questions)
    assert (refused.returncode, RESULTS.read_text()) == (2, content)
    assert message in refused.stderr


def test_tests_need_a_team_that_writes_code(threadcrew, provider, questions):
    write_functions(1)
    refused = threadcrew("eval", "talker.yaml", "tasks.jsonl")
    assert refused.returncode == 2
    assert "writes no code" in refused.stderr


def test_checks_that_do_not_suit_the_team_are_refused_at_once(threadcrew, provider, questions):
    with Path("tasks.yaml").open("a") as tasks:
        tasks.write("- {id: last, task: Say 0, expect: 0, checks: [{output: '0'}]}")
    refused = threadcrew(*questions)
    assert (refused.returncode, provider.requests) == (2, [])
    assert "The task last" in refused.stderr
    assert "no agent writes any" in " ".join(refused.stderr.split())


def test_the_sign_test_agrees_with_the_binomial_table():
    won, lost = (Score.model_construct(task="t", solved=each) for each in (True, False))
    pairs = [(won, lost)] * 8 + [(lost, won)] * 2 + [(won, won)] * 5
    assert Paired.of(pairs).p_value == pytest.approx(0.1094, abs=1e-4)
