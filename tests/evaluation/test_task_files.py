import gzip
import json
from pathlib import Path

import pytest

from threadcrew.errors import SetupError
from threadcrew.evaluation.scoring import holds
from threadcrew.evaluation.task_files import read_tasks

LINE = {
    "task_id": "a/0",
    "prompt": 'def twice(n):\n    """twice(2) == 4"""\n',
    "entry_point": "twice",
    "canonical_solution": "    return n + n  # the-answer",
    "test": "def check(candidate):\n    assert candidate(5) == 10  # the-secret",
}


def read(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_tasks(Path(name))


def line(**changes):
    return json.dumps({k: v for k, v in (LINE | changes).items() if v is not None}) + "\n"


@pytest.mark.parametrize(
    "content",
    [line(), gzip.compress(line().encode()), line().encode("utf-16"), f"\ufeff\r\n{line()}\r\n"],
)
def test_a_humaneval_task_shows_the_team_its_own_text_alone(content):
    [task] = read("tasks.jsonl", content)
    shown = task.text + str(task.checks)
    assert "assert twice(2) == 4" in shown
    assert "the-secret" not in shown
    assert "the-secret" in task.hidden_tests
    assert "the-answer" not in str(task)


def test_ones_own_task():
    Path("data").mkdir()
    Path("data/a.csv").write_text("n\n1\n")
    Path("hidden.py").write_text("def test_it():\n    assert 1")
    text = "- {id: 007, task: Sum it, files: [data/a.csv], checks: [ls], expect: 1.10,"
    [task] = read("tasks.yaml", f"{text} Hidden Tests: hidden.py}}")
    assert (task.id, task.expected, task.checks[0].command) == ("007", "1.10", "ls")
    assert task.files == {"data/a.csv": Path("data/a.csv")}
    assert task.hidden_tests.startswith("def test_it")


def test_a_blank_expect_beside_hidden_tests_expects_nothing():
    [task] = read("tasks.yaml", "- {id: a, task: b, expect: ' ', hidden_tests: 'def test(): ...'}")
    assert task.expected is None


def test_the_limit_on_files_is_for_each_task():
    Path("test_x.py").write_text("def test_x(): ...")
    tasks = (f"- {{id: {n}, task: b, hidden_tests: test_x.py}}\n" for n in range(101))
    assert len(read("tasks.yaml", "".join(tasks))) == 101
    check = f"{{command: ls, files: [{'test_x.py, ' * 101}]}}"
    with pytest.raises(SetupError, match="a task may refer to 100 files"):
        read("tasks.yaml", f"- {{id: a, task: b, expect: c, checks: [{check}]}}")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.txt", "", "ends in .yaml"),
        ("t.jsonl", "\n", "has no tasks"),
        ("t.jsonl", line() + "{\n", "t.jsonl:2: this is not a JSON object"),
        ("t.jsonl", line() * 2, "t.jsonl:2: the task_id 'a/0' is taken"),
        ("t.jsonl", line(test=None), "t.jsonl:1: test is missing"),
        ("t.jsonl", line(test="assert 1"), r"defines check\(candidate\)"),
        ("t.jsonl", line(entry_point="f(); x"), "name of a Python function"),
        ("t.jsonl", b'{"prompt": "\xe9"}', "UTF-8"),
        ("t.jsonl.gz", gzip.compress(line().encode())[:-9], "cut short"),
        ("t.yaml", "", "A list of tasks needs at least"),
        ("t.yaml", "id: a", "must be a list"),
        ("t.yaml", "- {id: a, task: b}", "t.yaml:1: a task needs hidden_tests or expect"),
        ("t.yaml", "- id: a\n  task: b\n  expected: c", "t.yaml:3: .* Did you mean 'expect'"),
        ("t.yaml", "- {id: a, task: b, expect: c}\n" * 2, "t.yaml:2: the id 'a' is taken"),
        ("t.yaml", "- {id: a, task: b, hidden_tests: assert 1}", "would find no test"),
        ("t.yaml", "- {id: a, task: b, hidden_tests: def (}", "not valid Python"),
        ("t.yaml", "- {id: a, task: b, expect: c, files: [../x]}", "stays inside the folder"),
        ("t.yaml", "- {id: a, task: b, expect: c, files: [.env]}", "may hold secrets"),
        ("t.yaml", "- {id: a, task: b, expect: c, files: [x.csv]}", "there is no file x.csv"),
        ("t.yaml", "- {id: a, task: b, expect: c, files: [t.yaml]}", "what it is scored by"),
        ("t.yaml", "- {id: a, task: b, files: [test_x.py], hidden_tests: test_x.py}", "hidden"),
        (
            "t.yaml",
            "- {id: a, task: b, checks: [{tests: true, files: [test_x.py]}], "
            "hidden_tests: test_x.py}",
            "would see these hidden tests",
        ),
    ],
)
def test_a_bad_file_says_where_and_why(name, content, message):
    Path("test_x.py").write_text("def test_x(): ...")
    with pytest.raises(SetupError, match=message):
        read(name, content)


@pytest.mark.parametrize("text", ["42", "It is 42.", "n=42, so", "42.0", "(42)", "a-42"])
def test_an_expected_number_is_found(text):
    assert holds(text, "42")


@pytest.mark.parametrize("text", ["142", "420", "42.5", "0.42", "-42", "1,42", "42,000", "x42"])
def test_part_of_another_number_is_not(text):
    assert not holds(text, "42")


def test_expected_words_may_differ_in_case_and_spacing_alone():
    assert holds("to NEW\n york!", "New York\n")
    assert holds("costs $1.50", "$1.5")
    assert not holds("a New Yorker", "New York")
    assert not holds("abc", "a.c")
