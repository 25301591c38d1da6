"""Code that people bring, and code that cannot run here."""

import pytest

from tests.support.threads import bash, python, team

BUGGY = "def last(items):\n    return items[len(items)]\n"
FIXED = "def last(items):\n    return items[-1]\n"
CHANGE = "-    return items[len(items)]\n+    return items[-1]\n"


@pytest.mark.parametrize(
    ("task", "files", "reply", "path"),
    [
        ("Fix it", {"lists.py": BUGGY.encode()}, f"# filename: lists.py\n{FIXED}", "lists.py"),
        ("Fix it", {"lists.py": BUGGY.replace("\n", "\r\n").encode("utf-8-sig")}, FIXED, "main.py"),
        (f"Fix this:\n{python(BUGGY)}", None, FIXED, "main.py"),
    ],
    ids=["named", "unnamed", "pasted"],
)
async def test_a_repair_comes_back_with_a_diff(threads, task, files, reply, path):
    thread = await threads.ask(team("CodeRepair"), task, python(reply), "Fixed.", files=files)
    assert "items[len(items)]" in thread.prompt(0)
    assert CHANGE in thread.end.diff and FIXED.encode() in await thread.file(path)


async def test_given_code_is_tested(threads):
    tests = python("def test_last():\n    assert last([1, 2]) == 2")
    thread = await threads.ask(
        team("TestGenAgent"), "Test it", tests, files={"lists.py": FIXED.encode()}
    )
    assert thread.outcome == "verified" and thread.end.receipt.checks[0].supplied_by == "agent"
    assert (await thread.file("test_main.py")).startswith(b"from lists import last")


async def test_given_code_is_documented_without_its_examples_being_run(threads):
    readme = f"# last\n\n{python('print(last([1]))')}"
    thread = await threads.ask(
        team("DocGenAgent"), "Document", readme, files={"lists.py": FIXED.encode()}
    )
    assert (thread.outcome, thread.printed) == ("completed", [])
    assert await thread.file("README.md") == f"{readme}\n".encode()


@pytest.mark.parametrize(
    ("reply", "needs"),
    [
        (bash('set -e\npg_dump shop > "shop-$(date +%F).sql"'), "pg_dump"),
        (bash("pg_dump shop | gzip > shop.gz\necho done"), "pg_dump"),
        (bash('set -u\necho "$API_TOKEN"'), "API_TOKEN"),
        (python("import os\nprint(os.environ['DB_PASSWORD'])"), "DB_PASSWORD"),
        (bash('type -P helm || { echo "helm is required" >&2; exit 2; }\nhelm list'), "helm"),
        (python("import psycopg2"), "psycopg2"),
        (
            python("import subprocess\nsubprocess.run(['mysqldump', 'shop'], check=True)"),
            "mysqldump",
        ),
        (python("import socket\nsocket.create_connection(('127.0.0.1', 5432))"), "network"),
    ],
)
async def test_code_that_needs_the_outside_is_delivered_as_not_run(threads, reply, needs):
    thread = await threads.ask(team(), "Back up", reply, "Run it on the server.", "never said")
    assert thread.outcome == "completed" and "Not run" in thread.end.reason
    assert needs in thread.end.reason and "usage notes" in thread.prompt()
    assert (thread.end.answer, len(thread.end.files)) == ("Run it on the server.", 1)


@pytest.mark.parametrize(
    "reply",
    [
        bash("pg_dump shop\nif then"),
        bash("ehco hello"),
        bash('set -e; echo "ssh login ok" > auth.log; grep ok auht.log'),
        bash('set -u; BACKUP_DIR=x; echo "$BACKUP_DRI"'),
        python("print({}['TOTAL'])  # then curl it"),
        python(
            "import socket as s\na = s.socket(); a.bind(('', 0)); "
            "s.socket().connect(a.getsockname())"
        ),
        bash('set -e\nif [ -n "${HOST:-}" ]; then ssh "$HOST" true; fi\necho a | grep b'),
        bash("grep ok absent.log\nhelm list"),
        bash('[ $# = 1 ] || { echo "Usage: $0 DB" >&2; exit 2; }\npg_dump "$1"'),
        python("print('Connection refused, so the cache is used')\nprint(1 / 0)"),
    ],
    ids=[
        *("bad syntax", "typo", "name in text", "misspelt variable", "bug", "own server"),
        *("branch not taken", "a bug comes first", "no argument", "handled error"),
    ],
)
async def test_a_plain_mistake_is_still_repaired(threads, reply):
    thread = await threads.ask(team(), "Go", reply, python("print(1)"), "Done.")
    assert thread.printed[-1] == "1\n" and "Not run" not in thread.end.reason


async def test_code_that_was_not_run_is_never_verified(threads):
    checked = team(checks=[{"command": "true"}])
    thread = await threads.ask(checked, "Back up", bash("pg_dump shop"), "Notes.")
    assert thread.outcome == "failed" and "could not run" in thread.end.reason


async def test_the_pipeline_documents_code_that_it_cannot_test(threads):
    thread = await threads.ask(
        "pipeline", "Back up", "- dump", python("import psycopg2"), "# Backup"
    )
    await thread.approve()
    assert thread.speakers == ["Planner", "Coder", "Documenter"] and "Not run" in thread.end.reason


async def test_another_language_is_delivered_as_not_run(threads):
    reply = f"```typescript\nconsole.log(1)\n```\n{bash('node main.ts')}"
    thread = await threads.ask("coder", "In TypeScript", reply)
    assert await thread.file("main.ts") == b"console.log(1)\n"
    assert "not run" in thread.all("notice")[0].text


async def test_a_later_paste_does_not_replace_the_program(threads):
    show = python(FIXED)
    thread = await threads.ask(team(), "Write", show, "Done.", "I see.")
    await thread.say(f"What about this part?\n{python(BUGGY)}")
    assert thread.all("message")[-2].files == ()


async def test_a_readme_is_unwrapped_and_its_examples_are_not_files(threads):
    readme = f"# last\n### `main.py`\n{python('# example.py')}\n"
    thread = await threads.ask(
        team("DocGenAgent"), "Document", f"Here:\n````markdown\n{readme}````"
    )
    assert await thread.file("README.md") == readme.encode()
    plain = await threads.ask(team("DocGenAgent"), "Document", readme)
    assert [file.path for file in plain.end.files] == ["README.md"]
