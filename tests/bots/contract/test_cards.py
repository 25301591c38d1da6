"""The approval card."""

import re

import pytest

from tests.support import sales
from tests.support.threads import python, run_code, write_file
from threadcrew.testing import ScriptedModel, tool_call


@pytest.mark.every_transport
async def test_a_strangers_click_gets_a_private_explanation_and_runs_nothing(office):
    await office.open(python("print('ran')"), "Done.")
    thread = await office.ada.ask("Run it")
    card = await office.card(thread)
    for label in ("Approve", "Deny", "Edit"):
        assert await office.bob.click(card, label) is None
    await office.until(lambda: len(office.bob.told) == 3)
    assert all("Only Ada, who asked for this" in text for text in office.bob.told)
    assert "Only Ada" not in office.text(thread) and await office.card(thread) == card

    await office.ada.click(card, "Approve")
    await office.ada.click(card, "Approve")
    await office.told(office.ada, "already approved")
    await office.ending(thread)
    assert office.text(thread).count("Exit 0") == 1


@pytest.mark.every_transport
async def test_edited_code_is_what_runs_and_stands_in_the_thread(office):
    await office.open(python("print('theirs')"), "Done.")
    thread = await office.ada.ask("Run it")
    assert await office.ada.click(await office.card(thread), "Edit") == ["print('theirs')"]
    await office.ada.submit("print('mi' + 'ne' * (1 < 2 & 3))")
    await office.ending(thread)
    await office.sees(thread, r"(?s)theirs.*Edited by Ada")
    await office.sees(thread, r"(?s)\(1 < 2 & 3\).*Approved by Ada")
    await office.sees(thread, r"(?s)Exit 0.*mine")


async def test_a_sign_off_shows_the_code_as_it_was_edited(office):
    checked = {"checks": [{"command": "true"}], "human_input_mode": "TERMINATE"}
    office.add_team("signed", "CodeGenAgent", approval="each", **checked)
    await office.open("Here it is:\n" + python("print('theirs')"), quiet=True)
    thread = await office.ada.ask("signed: Run it")
    await office.ada.click(await office.card(thread), "Edit")
    await office.ada.submit("print('mine')")
    await office.sees(thread, button="Accept")
    assert "theirs" not in (await office.sees(thread, r"(?s)Here it is.*mine")).text


@pytest.mark.parametrize("lines", [1, 900])
async def test_a_sign_off_shows_the_changes_and_the_ending_does_not_repeat_them(office, lines):
    office.add_team("signed", approval="never", human_input_mode="TERMINATE")
    replies = [write_file("tax.py", "rate = 2\n" * lines), run_code("import tax"), "Done."]
    await office.open(model=ScriptedModel(*replies, actions=True))
    thread = await office.ada.ask("signed: Double it", files={"tax.py": b"rate = 1\n"})
    request = await office.sees(thread, button="Accept")
    attached = office.files(thread).get("changes.diff", b"").decode()
    assert "-rate = 1\n+rate = 2" in (request.text if lines == 1 else attached)
    await office.ada.click(request, "Accept")
    await office.ending(thread)
    seen = office.chat.seen(thread)
    assert sum("What changed" in it.text or "changes.diff" in it.files for it in seen) == 1


async def test_an_edit_that_comes_too_late_is_refused(office):
    await office.open(python("print(1)"))
    thread = await office.ada.ask("Run it")
    card = await office.card(thread)
    await office.ada.click(card, "Edit")
    await office.ada.click(card, "Deny")
    assert "Ada denied it" in (await office.ending(thread)).text
    await office.ada.submit("print(2)")
    await office.told(office.ada, "already denied")
    assert "Denied by Ada" in office.text(thread) and "Exit" not in office.text(thread)


async def test_asking_for_changes_goes_back_to_the_agent_and_the_rest_can_be_allowed(office):
    await office.open(python("print(1)"), python("1 / 0"), python("print(3)"), "Done.")
    thread = await office.ada.ask("Run it")
    await office.ada.click(await office.card(thread), "Ask for changes")
    await office.ada.submit("Use a fraction")
    await office.ada.click(await office.card(thread, "1 / 0"), "Approve all steps")
    await office.ending(thread)
    assert "Use a fraction" in office.prompt(1)
    assert "print(3)" not in office.text(thread)
    assert re.search(r"(?s)rest of the run, given by Ada.*print\(3\)", await office.work(thread))


async def test_long_code_is_attached_whole_and_can_still_be_edited(office, chat):
    code = (
        "\n".join(f"def f{n}():\n    return {n}\n" for n in range(chat.limit // 12))
        + "\nprint(f9())"
    )
    await office.open(python(code), "Done.")
    thread = await office.ada.ask("Write a lot")
    card = await office.card(thread, "The whole code is above")
    assert office.files(thread)["main.py"].decode().strip() == code and "def f0" not in card.text
    *boxes, last = await office.ada.click(card, "Edit")
    await office.ada.submit(*boxes, last.replace("print(f9())", "print(f1() + f99())"))
    await office.sees(thread, r"(?s)Exit 0.*100")
    assert boxes and office.files(thread)["main.py"].decode().count("def f") == code.count("def f")


async def test_code_that_cannot_be_attached_is_spelled_out(office, chat):
    lines = [f"value_{number} = {number}" for number in range(chat.limit // 10)]
    chat.refuse_uploads()
    await office.open(python("\n".join(lines)))
    thread = await office.ada.ask("Write a lot")
    await office.card(thread)
    assert [line for line in office.text(thread).split("\n") if "value_" in line] == lines


async def test_code_that_could_not_be_shown_cannot_be_approved(office, chat):
    chat.refuse_uploads()
    chat.fault("refuse", "value_0 ")
    await office.open(python("\n".join(f"value_{n} = {n}" for n in range(chat.limit // 10))))
    thread = await office.ada.ask("Write a lot")
    card = await office.sees(thread, "cannot be approved here", button="Deny")
    assert "Approve" not in card.buttons and "could not be posted" in office.text(thread)


async def test_a_card_hides_nothing_and_expires(office):
    office.add_team("hasty", approvers={"expires_after": 0.3})
    await office.open(python("x\u3164 = 1  # \u202e reversed"))
    thread = await office.ada.ask("hasty: Run it")
    await office.ending(thread)
    await office.sees(thread, r"(?s)x\\u3164 = 1  # \\u202e reversed.*Expired")


async def test_a_check_that_is_too_long_for_its_card_can_be_read_before_approving(office):
    office.add_team("checked", checks=[{"command": f"echo {'a' * 1000} unseen"}])
    await office.open(python("print(1)"))
    card = await office.card(thread := await office.ada.ask("checked: Run it"))
    assert "unseen" not in card.text.partition("Sandbox")[0]
    assert "a unseen" in await office.work(thread, card)


async def test_a_run_of_steps_posts_only_what_it_delivers(office):
    await office.open(model=ScriptedModel(*sales.replies(), actions=True))
    thread = await office.ada.ask(sales.TASK, files=sales.FILES)
    card = await office.card(thread, r"(?s)Step 1: Try the fix.*Changes to .?report.py.*\+ +return")
    assert "import csv" not in card.text and office.files(thread) == {}
    assert "import csv" in await office.work(thread, card)
    await office.ada.click(card, "Approve all steps")
    question = await office.sees(thread, button="Euros")
    assert (question.author, question.text.split("\n")[0]) == ("CodeGenAgent", sales.QUESTION)
    assert list(question.buttons) == ["Write an answer", "Euros", "stop", "Stop"]
    await office.ada.click(question, "Write an answer")
    await office.ada.submit("Pounds")
    end = await office.ending(thread)
    assert "Pounds" in office.prompt(5) and "chose" not in office.text(thread)
    assert "Check these figures" in end.text and "37%" in end.text and "8 steps" in end.text
    await office.sees(thread, r"(?s)✅ Read report.py.*❌ Try the fix.*✅ Work out the total")
    assert "Checking figures" not in office.text(thread) and "What changed" in end.text
    assert office.files(thread).keys() == {"report.py", "chart.png"}


async def test_the_files_of_steps_come_once_and_before_the_sign_off(office):
    office.add_team("signed", approval="never", human_input_mode="TERMINATE")
    steps = [run_code(f"open('a.txt', 'w').write('{text}')") for text in ("draft", "final")]
    deliver = tool_call("deliver", paths=["a.txt"])
    await office.open(model=ScriptedModel(*steps, deliver, "Done.", actions=True))
    thread = await office.ada.ask("signed: Write it")
    request = await office.sees(thread, button="Accept")
    assert office.files(thread) == {"a.txt": b"final"}
    await office.ada.click(request, "Accept")
    await office.ending(thread)
    assert sum(len(each.files) for each in office.chat.seen(thread)) == 1


async def test_an_edit_leaves_alone_the_files_that_it_did_not_touch(office):
    files = {"__init__.py": "", "big.txt": "x" * 5000, "dos.txt": "a\r\nb\r\n"}
    writes = [write_file(path, content) for path, content in files.items()]
    await office.open(model=ScriptedModel(*writes, run_code("pass"), "Done.", actions=True))
    thread = await office.ada.ask("Run it")
    _, untouched = await office.ada.click(await office.card(thread), "Edit")
    sizes = "import os\nprint('sizes', *map(os.path.getsize, ['big.txt', 'dos.txt']))"
    await office.ada.submit(sizes, untouched)
    await office.sees(thread, "sizes 5000 6")
