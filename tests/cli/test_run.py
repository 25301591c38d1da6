import json
import re
import sys
from pathlib import Path

import pytest

from tests.support import sales
from tests.support.providers import Failure, Reply
from tests.support.threads import python

ANSWER = python("print(6 * 7)")


def test_run_shows_the_code_the_result_and_the_receipt(threadcrew, provider):
    provider.script(ANSWER, "It is forty-two.")
    done = threadcrew("run", "coder", "6 x 7?", typed="a\n")
    assert done.returncode == 0 and done.stdout.count("print(6 * 7)") == 1
    for shown in ("Approved by User", "42", "It is forty-two.", "Completed.", "36 tokens"):
        assert shown in done.stdout


def test_files_go_in_checks_verify_and_files_come_out(threadcrew, provider):
    Path("n.txt").write_text("21")
    provider.script(python("open('m.txt', 'w').write(str(int(open('n.txt').read()) * 2))"))
    options = ["--file", "n.txt", "--check", "grep -x 42 m.txt", "--out", "made", "--yes", "--json"]
    done = threadcrew("run", "coder", "Double it", *options)
    events = [json.loads(line) for line in done.stdout.splitlines()]
    assert all({"seq", "type", "run", "at"} <= event.keys() for event in events)
    assert (done.returncode, events[-1]["outcome"]) == (0, "verified")
    assert events[-1]["receipt"]["checks"][0]["supplied_by"] == "person"
    assert sorted(path.name for path in Path("made").iterdir()) == ["m.txt", "main.py"]


def test_with_neither_a_terminal_nor_yes_nothing_runs(threadcrew, provider):
    provider.script(ANSWER)
    done = threadcrew("run", "coder", "6 x 7?", "--json")
    assert done.returncode == 1 and "execution_started" not in done.stdout
    assert "--yes" in done.stderr


def test_yes_accepts_the_sign_off_but_a_question_stops_the_run(threadcrew, provider):
    provider.script(ANSWER, "APPROVED", "QUESTION: Which numbers?")
    assert threadcrew("run", "review", "6 x 7?", "--yes").returncode == 0
    asked = threadcrew("run", "coder", "Multiply", "--yes")
    assert asked.returncode == 1 and "Which numbers?" in asked.stdout


def test_deny_with_a_reason_and_then_edit(threadcrew, provider, monkeypatch):
    rewrite = "import sys; open(sys.argv[1], 'w').write('print(40 + 3)')"
    monkeypatch.setenv("VISUAL", f'{sys.executable} -c "{rewrite}"')
    provider.script(ANSWER, python("print(0)"), "Done.")
    done = threadcrew("run", "coder", "Go", typed="what?\nd\nNo maths\ne\ny\n")
    assert "No maths" in provider.requests[1].text
    assert done.returncode == 0 and "43" in done.stdout


def test_steps_are_numbered_and_any_file_on_a_card_can_be_seen_and_edited(
    threadcrew, capable, monkeypatch
):
    for name, content in sales.FILES.items():
        Path(name).write_bytes(content)
    monkeypatch.setenv("VISUAL", "sed -i s/Sales/Our/")
    capable.script(*map(Reply.of, sales.replies()))
    options = ["--file", "sales.csv", "--file", "report.py", "--out", "made"]
    done = threadcrew("run", "coder", sales.TASK, *options, typed="v\ne\n2\ny\ns\n1\n")
    order = (
        *("Read report.py", "Edited report.py", "Step 1: Try the fix", "Changes to report.py"),
        *("Exit 1", "Step 2: Work out", "Total: 900", r"\[1\] Euros", "Step 3", "900 euros"),
        *("Check these figures.*37%", "Delivered: chart.png, report.py", "8 steps · [0-9]+ tok"),
    )
    assert re.search(".*".join(order), done.stdout, re.DOTALL), done.stdout
    assert "import csv" in done.stderr and "Saved half.txt" not in done.stdout
    assert "Euros" in capable.requests[5].body["messages"][-1]["content"]
    assert (
        Path("made/report.py").read_text().startswith('"""Our') and Path("made/NOTES.md").exists()
    )


def test_a_model_cannot_drive_the_terminal_or_hide_code(threadcrew, provider):
    provider.script("\x1b[2J[red]Hi[/red]\n" + python("print(1) # \u202e\r\x1b[1A"))
    done = threadcrew("run", "coder", "Go")
    assert not set(done.stdout) & {"\x1b", "\u202e", "\r"}
    assert "[red]Hi[/red]" in done.stdout and "\\u202e" in done.stdout


@pytest.mark.parametrize(
    ("failure", "remedy"),
    [
        (Failure(401), "THREADCREW_MODEL_API_KEY"),
        (Failure(404, code="model_not_found"), "THREADCREW_MODEL"),
        (Failure(429), "rate"),
        (Reply("```python\nprint(1)\n```\nAnd", end="cut"), "again"),
    ],
)
def test_a_model_failure_exits_1_with_a_remedy(threadcrew, provider, monkeypatch, failure, remedy):
    monkeypatch.setenv("THREADCREW_MODEL_RETRIES", "0")
    provider.script(failure)
    done = threadcrew("run", "coder", "Go", "--yes", "--json")
    end = json.loads(done.stdout.splitlines()[-1])
    assert (done.returncode, end["outcome"]) == (1, "failed") and remedy in end["reason"]
    assert "execution_started" not in done.stdout and provider.key not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "codr", "Hi"], "'coder'"),
        (["run", "mine.yaml", "Hi"], "mine.yaml"),
        (["run", "coder", "Hi", "--file", "absent.csv"], "absent.csv"),
        (["run", "coder", "Hi", "--out", "/dev/null/x"], "Cannot write"),
        (["run", "coder", " "], "empty"),
        (["run", "editor", "Hi", "--check", "true"], "writes none"),
        (["run", "coder", "Hi", *["--check", "true"] * 51], "51 entries"),
        (["run", "coder"], "TASK"),
        (["chat", "--resume", "nothing"], "no conversation"),
    ],
)
def test_bad_usage_exits_2_before_any_model_call(threadcrew, provider, arguments, words):
    done = threadcrew(*arguments)
    assert done.returncode == 2 and words.casefold() in done.stderr.casefold()
    assert not provider.requests


def test_no_model_exits_2_and_says_how_to_set_one(threadcrew):
    done = threadcrew("run", "editor", "Hi")
    assert done.returncode == 2 and "THREADCREW_MODEL" in done.stderr


def test_chat_attaches_remembers_saves_and_resumes(threadcrew, provider):
    Path("my notes.txt").write_text("The word is kettle.")
    provider.script("Noted.", ANSWER, "42.", "Kettle.")
    first = threadcrew("chat", typed="/file my\\ notes.txt\nRead this\n6 x 7?\na\n/save kept\n")
    assert first.returncode == 0 and Path("kept/main.py").exists()
    again = threadcrew("chat", "--resume", first.stderr.split()[-1], typed="The word?\n/quit\n")
    assert "Read this" in again.stdout and "Kettle." in again.stdout
    assert "The word is kettle." in provider.requests[-1].text


def test_chat_keeps_and_lists_a_note_and_yes_keeps_none(threadcrew, provider):
    provider.script(Reply(calls=[("remember", {"text": "VAT is 20%."})]), "Noted.", "Hello.")
    chat = threadcrew("chat", typed="Keep the VAT in mind\na\n/notes\n/quit\n")
    assert "VAT is 20%. (User, 20" in chat.stdout
    threadcrew("run", "coder", "forget note 00000000", "--yes")
    assert "promise nothing" in provider.requests[-1].text


def test_a_run_says_that_it_waits_for_its_model(threadcrew, provider):
    provider.script(Failure(503, headers={"Retry-After": "0.5"}), "Hello.")
    done = threadcrew("run", "coder", "Hi")
    assert done.returncode == 0 and done.stdout.count("Waiting for the model") == 1


def test_doctor_tries_each_part_and_names_what_fails(threadcrew, provider, monkeypatch):
    provider.script("OK")
    assert threadcrew("doctor").returncode == 0
    provider.script(Failure(401))
    monkeypatch.setenv("THREADCREW_ADMIN_TOKEN", "guessable")
    ill = threadcrew("doctor")
    assert "which is short" in " ".join(ill.stdout.split())
    assert ill.returncode == 2 and "✗ Model" in ill.stdout and "✓ Sandbox" in ill.stdout


def test_the_demo_proves_the_sandbox_before_it_fetches_a_model(threadcrew, monkeypatch, tmp_path):
    monkeypatch.setenv("THREADCREW_SANDBOX", "docker")
    monkeypatch.setenv("THREADCREW_CACHE_DIR", str(tmp_path))
    done = threadcrew("demo", "Hi")
    assert done.returncode == 2 and "No sandbox" in done.stderr and "demo model" not in done.stderr


def test_a_run_is_saved_as_a_recipe_and_run_on_another_file(threadcrew, provider):
    provider.script("```python\nprint(open('in.txt').read().upper())\n```", "Done.")
    Path("in.txt").write_text("one")
    Path("next.txt").write_text("two")
    first = threadcrew("run", "coder", "Shout", "--file", "in.txt", "--yes")
    id = re.search(r"recipes save (\w+)", " ".join(first.stderr.split()))[1]
    assert "in.txt, given each time" in threadcrew("recipes", "save", id, "shout").stdout
    again = threadcrew("recipes", "run", "shout", "--file", "next.txt")
    assert (again.returncode, len(provider.requests)) == (0, 2) and "TWO" in again.stdout
    assert "shout: 'Shout'" in threadcrew("recipes", "list").stdout
    assert threadcrew("recipes", "delete", "shout").returncode == 0
    assert threadcrew("recipes", "run", "shout").returncode == 2


def test_a_missing_model_is_reported_before_the_sandbox_is_set_up(threadcrew, monkeypatch):
    monkeypatch.setenv("THREADCREW_SANDBOX", "docker")  # There is no engine, so that would fail.
    ran = threadcrew("run", "coder", "Add")
    assert (ran.returncode, "No model is configured" in ran.stderr) == (2, True)
