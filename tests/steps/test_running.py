"""An agent looks, runs, looks again and answers."""

import re
from itertools import pairwise

import pytest

from tests.support.threads import (
    edit_file,
    python,
    read_file,
    run_code,
    talkers,
    team,
    together,
    write_file,
)
from threadcrew import tool
from threadcrew.testing import Completion, tool_call

CODING = ["run_code", "read_file", "write_file", "edit_file", "deliver", "ask_person", "remember"]
PLOT = "import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.savefig('chart.png')"


def offered(thread, number=0):
    return [spec.name for spec in thread.model.requests[number].tools]


async def test_an_exit_of_0_does_not_end_the_run_and_files_last_between_steps(ask):
    first = run_code("open('n.txt', 'w').write('21'); x = 1", title="  Save\nit ")
    second = run_code("print(int(open('n.txt').read()) * 2, 'x' in dir())")
    thread = await ask(team(), "Double it", first, second, "It is 42.")
    assert (thread.printed, thread.end.answer) == (["", "42 False\n"], "It is 42.")
    assert [(card.step, card.title) for card in thread.all("approval_requested")] == [
        (1, "Save it"),
        (2, ""),
    ]
    receipt = thread.end.receipt
    assert (thread.outcome, receipt.turns, receipt.steps, receipt.attempts) == (
        "completed",
        1,
        2,
        1,
    )


async def test_a_failed_step_is_something_to_read_and_keeps_no_files(ask):
    crash = run_code("open('half.txt', 'w').write('x')\nimport psycopg2")
    thread = await ask(
        team(max_iterations=1), "Go", crash, crash, run_code("ls", language="sh"), "Ok"
    )
    assert "No module named 'psycopg2'" in thread.results[0]
    assert "no file was kept" in thread.results[0] and "half.txt" not in thread.printed[-1]
    assert thread.outcome == "completed"
    assert not any(event.needs for event in thread.all("execution_finished"))


async def test_a_run_whose_last_step_failed_says_so(ask):
    thread = await ask(team(), "Go", run_code("exit 3", language="bash"), "It cannot be done.")
    assert (thread.end.reason, thread.paths) == ("Answered. The last step failed.", [])


async def test_the_last_successful_step_is_saved_as_the_program(ask):
    steps = run_code("print('a')"), run_code("print('b')"), run_code("1 / 0")
    thread = await ask(
        team(checks=[{"output": "b"}, {"command": "python main.py"}]), "Go", *steps, "b"
    )
    assert (thread.outcome, thread.paths) == ("verified", ["main.py"])
    assert await thread.file("main.py") == b"print('b')"
    assert len(thread.all("approval_requested")) == 3


async def test_a_step_is_never_saved_over_a_file_that_was_sent_or_named(ask):
    files = {"main.py": b"A = 1\n", "step.py": b"B = 2\n"}
    code = "import main, step\nprint(main.A + step.B)"
    replies = run_code(code), "3", run_code("print('again')"), "Done."
    thread = await ask(team(), "Go", *replies, files=files)
    assert (thread.printed, thread.paths, thread.end.diff) == (["3\n"], ["main-2.py"], "")
    await thread.say("Again")
    assert thread.paths == ["main-2.py"] and await thread.file("main-2.py") == b"print('again')"


async def test_an_agent_that_wrote_its_program_gets_no_main_py(ask):
    replies = write_file("greet.py", "print('hi')"), run_code("python greet.py", language="bash")
    thread = await ask(team(output={"format": "code"}), "Go", *replies, "Done.")
    assert (thread.paths, thread.end.answer) == (["greet.py"], python("print('hi')"))


async def test_once_it_has_acted_its_fences_are_only_shown(ask):
    answer = "Use it so:\n" + python("print('example')")
    thread = await ask(team(), "Go", read_file("."), answer)
    assert (thread.printed, thread.end.answer, thread.end.reason) == ([], answer, "Answered.")


async def test_until_then_a_fence_is_proposed_and_steps_may_follow_it(ask):
    thread = await ask(team(), "Go", python("print('a')"), run_code("print('b')"), "Both.")
    assert (thread.printed, thread.end.answer) == (["a\n", "b\n"], "Both.")


async def test_deliver_chooses_what_is_posted_and_narrows_nothing(ask):
    make = run_code("for n in 'ab': open(n + '.txt', 'w').write(n)")
    wrong, right = tool_call("deliver", paths=["c.txt"]), tool_call("deliver", paths=["./b.txt"])
    thread = await ask(team(), "Go", make, wrong, right, "Here.")
    assert "no file 'c.txt'" in thread.results[1]
    assert [file.path for file in thread.end.delivered] == ["b.txt"]
    assert thread.paths == ["a.txt", "b.txt", "main.py"]


async def test_the_model_sees_the_chart_that_its_code_made(ask):
    broken = "open('broken.png', 'wb').write(b'\\x89PNG nonsense')"
    thread = await ask(team(), "Plot", run_code(f"{PLOT}\n{broken}"), read_file("chart.png"), "Up.")
    made, read = (each for each in thread.model.requests[-1].messages if each.role == "tool")
    assert len(made.images) == 1 and read.images == made.images
    assert made.images[0].data_url.startswith("data:image/png;base64,iVBOR")
    assert re.search(r'"pictures shown, in order".*\nchart.png\n</data>', made.content)


async def test_a_picture_that_was_not_kept_is_not_shown(ask):
    code = "from PIL import Image\nImage.new('L', (4, 4)).save('half.png')\n1 / 0"
    thread = await ask(team(), "Plot", run_code(code), "It failed.")
    [result] = (each for each in thread.model.requests[-1].messages if each.role == "tool")
    assert "half.png" in result.content and not result.images


@pytest.mark.parametrize("reply", [{"choice": "EUR"}, {"text": "In yen, please"}])
async def test_a_question_takes_a_choice_or_plain_text(ask, reply):
    question = tool_call("ask_person", question="Which currency?", choices=["EUR", "USD"])
    thread = await ask(team(), "Convert", question, "Done.")
    assert (thread.request.kind, thread.request.choices) == ("question", ("EUR", "USD"))
    await thread.answer(**reply)
    assert next(iter(reply.values())) in thread.model.requests[-1].messages[-1].content
    assert thread.outcome == "completed"


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (tool_call("run_code"), "code: Field required"),
        (run_code("x", language="cobol"), "cannot be run here. These can: python, bash"),
        (run_code(" "), "code is empty"),
        (tool_call("read_file", path="a", offset=3), "offset: Extra inputs"),
        (read_file("a", start=0), "start: Input should be greater"),
        (tool_call("ask_person", question=" "), "question:"),
        (
            Completion(text="", tool_calls=[{"id": "1", "name": "deliver", "arguments": "{"}]),
            "JSON",
        ),
    ],
)
async def test_a_wrong_call_comes_back_as_a_clear_result(ask, call, told):
    thread = await ask(team(), "Go", call, "Sorry.")
    assert told in thread.results[0] and thread.outcome == "completed"
    assert not thread.all("approval_requested")


async def test_each_agent_is_offered_what_fits_its_role(ask):
    quiet = {"name": "Quiet", "asks_questions": False}
    everyone = team("CodeGenAgent", *talkers("A"), quiet, "CriticAgent", pattern="sequential")
    thread = await ask(everyone, "Go", "1", "2", "3", "APPROVED")
    assert [offered(thread, n) for n in range(4)] == [
        CODING,
        ["ask_person", "remember"],
        ["remember"],
        ["read_file", "ask_person"],
    ]


async def test_no_actions_for_a_released_script_or_a_team_that_wants_none(threads, ask):
    assert offered(await threads.ask(team(), "Hi", "Hello.")) == []
    assert offered(await ask(team(actions=False), "Hi", "Hello.")) == []


async def test_a_tool_of_the_same_name_wins(ask):
    @tool(safe=True)
    def read_file(path: str) -> str:
        return "From the company's drive"

    coder = team({"type": "CodeGenAgent", "tools": ["read_file"]})
    thread = await ask(coder, "Go", tool_call("read_file", path="a"), "Ok", tools=[read_file])
    assert sorted(offered(thread)) == sorted(CODING) and "company's drive" in thread.results[0]


async def test_in_a_group_all_its_steps_are_one_turn_and_the_critic_sees_them(ask):
    replies = [
        together(read_file("app.py"), edit_file("app.py", "a - b", "a + b")),
        run_code("from app import add\nprint('sum', add(2, 3))", title="Try it"),
        "Mended.",
        read_file("app.py"),
        "APPROVED",
    ]
    files = {"app.py": b"def add(a, b):\n    return a - b\n"}
    thread = await ask(
        team("CodeGenAgent", "CriticAgent", max_rounds=5), "Fix", *replies, files=files
    )
    assert (thread.outcome, thread.end.receipt.turns) == ("completed", 2)
    for shown in ("add(2, 3)", "sum 5", "-    return a - b\n+    return a + b"):
        assert shown in thread.prompt(3)
    assert "return a + b" in thread.results[0] and "+    return a + b" in thread.end.diff


async def test_each_request_begins_with_the_last_whatever_happens(ask):
    replies = [
        read_file("a.txt"),
        "",
        run_code("print(1)"),
        run_code(PLOT),
        tool_call("ask_person", question="More?"),
        "It is 777.",
        "It is one.",
        "NOT APPROVED",
        write_file("b.py", "x = 1"),
        "Now?",
        "APPROVED",
    ]
    pair = team("CodeGenAgent", "CriticAgent", approval="each", max_steps=7)
    thread = await ask(pair, "Go", *replies, files={"a.txt": b"a"})
    await thread.crew.say(thread.id, "And hurry", by=thread.events[0].requester)
    await thread.deny("Not that")
    await thread.approve(code=PLOT + "\nprint('edited')")
    await thread.say("No")
    assert thread.outcome == "completed" and not thread.model.unused
    for role in ("careful programmer", "You review"):
        own = [each for each in thread.model.requests if role in each.messages[0].content]
        for last, request in pairwise(own):
            assert request.messages[: len(last.messages)] == last.messages
            assert request.tools == last.tools and len(request.messages) > len(last.messages)


@pytest.mark.parametrize(("window", "shown"), [(32_000, 8000), (200_000, 60_000)])
async def test_output_is_cut_by_the_window_and_what_was_cut_can_be_read(ask, window, shown):
    def read_on(request):
        path = re.search(r'read_file\("(.*?)"\)', request.messages[-1].content)[1]
        return read_file(path, start=50_000, lines=2)

    flood = run_code("for n in range(1, 100_001): print('row', n)")
    thread = await ask(team(), "Go", flood, read_on, "Read.", window=window)
    assert shown <= len(thread.results[0]) < 1.1 * shown and "row 50000" not in thread.results[0]
    assert "\nrow 50000\nrow 50001\n</data>" in thread.results[1]


async def test_a_long_run_is_summarised_and_no_call_loses_its_result(ask):
    steps = iter([*(run_code(f"print('{'x' * 900}', {n})") for n in range(12)), "Done."])

    def reply(request):
        return next(steps) if request.tools else "The gist."

    thread = await ask(team(), "Find the treasure", *[reply] * 30, window=7000)
    assert thread.outcome == "completed" and 0 < len(thread.all("history_summarised")) < 5
    assert "Find the treasure" in thread.prompt() and "The gist." in thread.prompt()
    for request in thread.model.requests:
        calls = [call.id for message in request.messages for call in message.tool_calls]
        assert calls == [each.tool_call_id for each in request.messages if each.role == "tool"]
