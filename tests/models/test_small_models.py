"""What a small model is told, and how much of its reply is read."""

import pytest

from tests.support.providers import OpenAIServer, Reply
from tests.support.threads import ADA, Thread, python, team
from threadcrew.agent.replies.tested_code import without_own_import
from threadcrew.models.direct.chunks import read_chunk
from threadcrew.models.profile import CAPABLE

SMALL, LARGE = 8192, 32_000
INVENTED = "\n\nOutput: 2465. " + "That is the sum of all the primes that were asked for. " * 9


@pytest.mark.parametrize(("window", "is_read"), [(SMALL, False), (LARGE, True)])
async def test_output_that_it_invents_after_its_code_is_not_read(
    run_on, monkeypatch, window, is_read
):
    monkeypatch.setitem(CAPABLE, "reasons", False)
    with OpenAIServer() as server:
        server.script(Reply(python("print(1060)") + INVENTED), "It is 1060.")
        thread = await run_on(server, team(), model_context_window=window, model_calls_tools=False)
        await thread.pause()
    assert (thread.outcome, thread.printed) == ("completed", ["1060\n"])
    assert ("2465" in str(server.requests[-1].body)) == is_read


@pytest.mark.parametrize("why", ["it thinks", "it has a keyword to say", "it writes the docs"])
async def test_a_reply_that_is_for_more_than_its_code_is_read_whole(run_on, monkeypatch, why):
    monkeypatch.setitem(CAPABLE, "reasons", why == "it thinks")
    kind = "DocGenAgent" if why == "it writes the docs" else "CodeGenAgent"
    ending = {"until": {"keyword": "DONE"}} if why == "it has a keyword to say" else {}
    with OpenAIServer() as server:
        server.script(Reply(python("print(1060)") + INVENTED + "\nDONE"), "It is 1060. DONE")
        crew = team(kind, **ending)
        thread = await run_on(server, crew, model_context_window=SMALL, model_calls_tools=False)
        await thread.pause()
    assert "2465" in thread.said[0]


async def test_a_managers_task_that_follows_its_code_is_read(run_on, monkeypatch):
    monkeypatch.setitem(CAPABLE, "reasons", False)
    crew = team("CodeGenAgent", {"name": "Clerk"}, pattern="hierarchical")
    with OpenAIServer() as server:
        server.script(Reply(python("print(1060)") + INVENTED + "\n@Clerk: file it"), *["Done."] * 3)
        thread = await run_on(server, crew, model_context_window=SMALL, model_calls_tools=False)
        await thread.pause()
    assert "@Clerk: file it" in thread.said[0]


async def test_a_tool_call_that_follows_its_code_is_read(threads, monkeypatch):
    def stock(item: str) -> str:
        """How many there are."""
        return "7"

    monkeypatch.setitem(CAPABLE, "reasons", False)
    clerk = team({"type": "CodeGenAgent", "tools": ["stock"]})
    with OpenAIServer() as server:
        server.script(Reply(python("print(1060)") + INVENTED, calls=[("stock", {"item": "nuts"})]))
        settings = {**server.settings, "model_context_window": SMALL}
        crew = await threads.crew(None, settings, tools=[stock])
        thread = await Thread(crew, await crew.start(clerk, "Go", by=ADA), None).pause()
    turn = next(event for event in thread.events if event.type == "turn_finished")
    assert [call.name for call in turn.tool_calls] == ["stock"]


def test_llama_cpps_running_count_stands_for_the_usage():
    timings = '"timings": {"cache_n": 100, "prompt_n": 20, "predicted_n": 7}'
    counts = read_chunk(f'{{"choices": [{{"delta": {{"content": "a"}}}}], {timings}}}').counts
    assert (counts.prompt, counts.completion, counts.cache_read) == (120, 7, 100)


@pytest.mark.parametrize(("window", "sees_them"), [(SMALL, False), (LARGE, True)])
async def test_a_traceback_loses_the_frames_of_libraries(threads, window, sees_them):
    replies = python("import json\njson.loads('{')"), python("print(1)"), "It is 1."
    prompt = (await threads.ask(team(), "Go", *replies, window=window)).prompt(1)
    assert 'main.py", line 2' in prompt and "JSONDecodeError: Expecting" in prompt
    assert ("decoder.py" in prompt) == sees_them


async def test_a_traceback_keeps_its_cause_and_what_came_before(threads):
    code = """import sys
print('ware' + 'n', file=sys.stderr)
try:
    {}['pri' + 'ce']
except KeyError:
    1 / 0"""
    replies = python(code), python("print(1)"), "It is 1."
    prompt = (await threads.ask(team(), "Go", *replies, window=SMALL)).prompt(1)
    assert "waren" in prompt and "KeyError: 'price'" in prompt


async def test_the_request_comes_again_after_its_files_and_charts_are_not_mentioned(threads):
    files = {"notes.txt": b"a b c"}
    thread = await threads.ask(team(), "Count the words", "Three.", files=files, window=SMALL)
    assert "The request: Count the words" in thread.prompt(0).rpartition("</data>")[2]
    assert "chart" not in thread.prompt(0)


@pytest.mark.parametrize(("window", "is_reminded"), [(SMALL, True), (LARGE, False)])
async def test_the_request_comes_again_after_the_output(threads, window, is_reminded):
    replies = python("print('East 40, South 175')"), "South."
    thread = await threads.ask(team(), "Who sold {most}?", *replies, window=window)
    after_the_output = thread.prompt(1).rpartition("</data>")[2]
    assert ("The request: Who sold {most}?\n" in after_the_output) == is_reminded


async def test_it_is_the_latest_request_that_comes_again(threads):
    replies = python("print('South')"), "South.", python("print('East')"), "East."
    thread = await threads.ask(team(), "Who sold most?", *replies, window=SMALL)
    await thread.say("And least?")
    after_the_output = thread.prompt(3).rpartition("</data>")[2]
    assert "The request: And least?" in after_the_output and "most" not in after_the_output


@pytest.mark.parametrize(("test", "is_named"), [("import adding", True), ("import os", False)])
async def test_it_is_told_to_write_only_what_the_tests_import(threads, test, is_named):
    files = {"test_it.py": f"{test}\n\ndef test_it():\n    pass\n".encode()}
    checked = team(checks=[{"command": "pytest -q"}])
    thread = await threads.ask(checked, "Go", python("x = 1"), files=files, window=SMALL)
    assert thread.outcome == "verified"
    assert ("adding.py does not exist yet" in thread.prompt(0)) == is_named
    assert ("or main.sh" in thread.prompt(0)) != is_named


async def test_a_module_that_was_sent_with_its_tests_is_not_called_missing(threads):
    files = {"test_it.py": b"import adding\n\ndef test_it():\n    pass\n", "adding.py": b"x = 0\n"}
    checked = team(checks=[{"command": "pytest -q"}])
    thread = await threads.ask(checked, "Mend it", python("x = 1"), files=files, window=SMALL)
    assert "does not exist" not in thread.prompt(0) and "The request: Mend it" in thread.prompt(0)


async def test_the_tests_import_is_dropped_from_the_module_that_it_names(threads):
    files = {"test_it.py": b"from adding import add\n\ndef test_it():\n    assert add(1, 2) == 3\n"}
    code = "def add(a, b):\n    return a + b\n"
    checked = team(checks=[{"command": "pytest -q"}])
    thread = await threads.ask(
        checked, "Go", python(f"from adding import add\n\n{code}"), files=files, window=SMALL
    )
    assert (thread.outcome, thread.card.proposal.files[0].code.strip()) == (
        "verified",
        code.strip(),
    )


@pytest.mark.parametrize(
    "code",
    [
        "from adding import add; x = 1\n",
        "x = 1; from adding import add\ny = 2\n",
        '"""\nfrom adding import add\n"""\nx = 1\n',
        "from .adding import add\nfrom other import add\nx = 1\n",
        "from adding import add\n",
    ],
)
def test_nothing_else_is_dropped_with_it(code):
    assert without_own_import(code, "adding.py") == code


@pytest.mark.parametrize(
    ("name", "window", "is_warned"),
    [("Sales.CSV", SMALL, True), ("sales.txt", SMALL, False), ("sales.csv", LARGE, False)],
)
async def test_it_is_warned_of_its_two_mistakes_with_tables(threads, name, window, is_warned):
    files = {name: b"region,amount\nNorth,5\n"}
    replies = python("print('North')"), "North."
    thread = await threads.ask(team(), "Who sold most?", *replies, files=files, window=window)
    assert ("group before you compare" in thread.prompt(0)) == is_warned
    assert ("not a rank" in thread.prompt(1)) == is_warned


def test_lines_are_counted_as_python_counts_them():
    code = "x = 1\ry = 2\nfrom adding import add\ncheck()\n"
    assert without_own_import(code, "adding.py") == "x = 1\ry = 2\ncheck()\n"
