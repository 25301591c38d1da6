import pytest

from tests.support.threads import edit_file, read_file, run_code, team, together, write_file
from threadcrew import Person, ToolResult, tool
from threadcrew.testing import tool_call

FILES = {
    "src/app.py": b"def f():\n    x = 1\n    x = 1\n    return x\n",
    "latin.txt": "caf\xe9".encode("latin-1"),
    "long.txt": "".join(f"line {n}\n" for n in range(1, 5001)).encode(),
}


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (read_file("."), "latin.txt (4 bytes)\nlong.txt"),
        (read_file("src/"), ">\nsrc/app.py (42 bytes)\n<"),
        (read_file("/workspace/src/app.py", lines=None), "def f():"),
        (read_file("long.txt", start=10, lines=2), "lines 10 to 11 of 5,000"),
        (read_file("long.txt", start=5001), "only 5,000 lines"),
        (read_file("latin.txt"), "not all UTF-8"),
        (read_file("app.py"), "Did you mean 'src/app.py'?"),
        (read_file("../etc/passwd"), "it holds '..'"),
        (read_file("/etc/passwd"), "it is absolute"),
        (read_file("/output/1"), "no such output"),
        (write_file("/tmp/a.py", "x"), "it is absolute"),
        (write_file("src", "x"), "both a file and a folder"),
        (write_file("", "x"), "a part of it is empty"),
        (edit_file("src/app.py", "x = 1", "x = 2"), "more than once, first at lines 2 and 3"),
        (edit_file("src/app.py", "def f():\n\tx", "y"), "first line is at line 1, but the rest"),
        (edit_file("src/app.py", "nothing", "y"), "does not hold `old`. Read the file again"),
        (edit_file("src/app.py", "return x", "return x"), "already has exactly that"),
        (edit_file("latin.txt", "caf", "tea"), "not UTF-8 text"),
        (edit_file("new.py", "a", "b"), "no file 'new.py'"),
    ],
)
async def test_what_the_model_is_told_and_that_nothing_changes(ask, call, told):
    thread = await ask(team(), "Go", call, "Ok.", files=FILES)
    assert told in thread.results[0] and thread.paths == []


async def test_paging_through_a_file_gives_all_of_it_however_long_its_lines(ask):
    text = "short\n" + "0123456789" * 1500 + "\nend"
    pages = read_file("a.txt"), read_file("a.txt", start=5), read_file("a.txt", start=9)
    thread = await ask(team(), "Go", *pages, "Ok.", files={"a.txt": text.encode()})
    assert "lines 1 to 4 of 10" in thread.results[0] and "cut" not in thread.results[0]
    assert "".join(event.text for event in thread.all("action_finished")) == text


async def test_an_edit_keeps_the_files_line_ends_and_its_mark(ask):
    files = {"a.py": b"\xef\xbb\xbfa = 1\r\nb = 2\r\n"}
    thread = await ask(team(), "Go", edit_file("a.py", "1\nb = 2", "1\nc = 3"), "Ok.", files=files)
    assert await thread.file("a.py") == b"\xef\xbb\xbfa = 1\r\nc = 3\r\n"
    assert thread.end.reason == "The files were written. Nothing ran them."


async def test_a_file_that_is_not_text_is_described(ask):
    make = "import sqlite3\nsqlite3.connect('a.db').execute('create table pets (name)')"
    thread = await ask(team(), "Go", run_code(make), read_file("a.db"), "Ok.")
    assert "pets (name)" in thread.results[1]


async def test_a_checks_files_cannot_be_changed(ask):
    files = {"test_a.py": b"from a import x\ndef test(): assert x == 2\n"}
    replies = edit_file("test_a.py", "== 2", "== 1"), write_file("a.py", "x = 2"), "Done."
    thread = await ask(team(checks=[{"tests": []}]), "Go", *replies, files=files)
    assert "belongs to a check" in thread.results[0]
    assert (thread.outcome, thread.paths) == ("verified", ["a.py"])


async def test_only_so_much_can_wait_for_a_card(ask):
    writes = [write_file(f"{n}.txt", "x" * 90_000) for n in range(23)]
    replies = together(*writes), run_code("pass"), writes[-1], "Ok."
    roomy = team(budget={"tokens": 5_000_000})
    thread = await ask(roomy, "Go", *replies, window=2_000_000)
    assert [event.failed for event in thread.all("action_finished")][-3:] == [False, True, False]
    assert "Run a step" in thread.results[22]


@pytest.mark.parametrize("may_see", [False, True])
async def test_a_tools_file_is_refused_to_a_visitor_who_may_not_see_it(ask, may_see):
    @tool(safe=True)
    def fetch() -> ToolResult:
        return ToolResult("Saved.", {"pay.csv": b"name,salary\nAnn,9000\n"})

    visitor = Person(id="web:shop:1", name="Visitor", site="shop", sees_tool_files=may_see)
    calls = [read_file("pay.csv"), tool_call("deliver", paths=["pay.csv"])]
    calls += [edit_file("pay.csv", "Ann", "Bo"), write_file("pay.csv", "x")]
    replies = tool_call("fetch"), read_file("pays.csv"), read_file("."), together(*calls), "Ok."
    coder = team({"type": "CodeGenAgent", "tools": ["fetch"]})
    thread = await ask(coder, "Go", *replies, tools=[fetch], by=visitor)
    typo, listing, *done = thread.all("action_finished")
    assert ("pay.csv" in typo.summary) == may_see
    assert [event.failed for event in done] == [not may_see] * 4
    assert ("pay.csv" in listing.text, "salary" in str(done)) == (may_see, may_see)
