"""From a request to its result."""

import asyncio

import pytest

from tests.support.threads import for_ever, python
from threadcrew import tool
from threadcrew.crew.crew import YOU, internals
from threadcrew.inbound.followers import ChannelFollower, Destination
from threadcrew.inbound.reception import InboundMessage
from threadcrew.models.caller import current_caller
from threadcrew.testing import ScriptedModel, tool_call

PLOT = (
    "import matplotlib.pyplot as plt\nplt.plot([1, 4, 9])\nplt.savefig('plot.png')\nprint('drawn')"
)


class HaltingModel(ScriptedModel):
    """Writes each reply as far as a `|` in it, and goes on when the test says so."""

    def __init__(self, *replies):
        super().__init__(*replies)
        self.go_on = asyncio.Semaphore(0)

    async def complete(self, request, on_text):
        completion = await super().complete(request, lambda text: None)
        text, *rest = completion.text.split("|")
        for part in rest:
            on_text(text)
            await self.go_on.acquire()
            text += part
        return completion.model_copy(update={"text": text})


@pytest.mark.every_transport
async def test_command_approve_fail_repair_and_a_result_with_a_plot(office, chat):
    await office.open(f"First try.\n{python('1 / 0')}", python(PLOT), "The curve is in plot.png.")
    await office.ada.command("Plot the squares")
    thread = await office.thread()
    assert any("Plot the squares" in each.text for each in chat.seen())

    card = await office.card(thread, "1 / 0")
    assert card.buttons[:4] == ("Approve all steps", "Approve", "Edit", "Deny")
    assert "no network" in card.text and "rest of this run's code" in card.text
    await office.ada.click(card, "Approve")
    await office.sees(thread, r"(?s)Exit 1.*ZeroDivisionError")
    await office.ada.click(await office.card(thread, "savefig"), "Approve")

    ending = await office.ending(thread)
    assert "Completed" in ending.text and "2 attempts" in ending.text
    assert office.files(thread)["plot.png"].startswith(b"\x89PNG")
    assert office.files(thread)["main.py"].decode().strip() == PLOT
    said = [(each.author, each.text) for each in chat.seen(thread) if each.author]
    assert said == [("CodeGenAgent", ending.text)]
    text = office.text(thread)
    assert text.count("Approved by Ada") == 2
    order = ["First try", "1 / 0", "savefig", "ZeroDivision", "drawn\n", "The curve", "Completed"]
    assert sorted(order, key=text.index) == order


async def test_text_appears_as_it_is_written_and_ends_as_one_message(office, chat):
    await office.open(model=HaltingModel("One| two| three."))
    thread = await office.ada.ask("Count")
    await office.sees(thread, "CodeGenAgent is writing…\n+One$", button="Stop")
    office.model.go_on.release()
    await office.sees(thread, "\nOne two$", button="Stop")
    office.model.go_on.release()
    await office.ending(thread)
    [answer] = chat.seen(thread)
    assert answer.author == "CodeGenAgent" and answer.text.startswith("One two three.\n")


async def test_stop_ends_the_run_and_an_old_stop_button_spares_the_next(office):
    await office.open(for_ever, for_ever)
    thread = await office.ada.ask("Think for ever")
    working = await office.sees(thread, button="Stop")
    await office.bob.click(working, "Stop")
    await office.told(office.bob, "Only Ada")
    await office.ada.click(working, "Stop")
    assert "Ada stopped it" in (await office.ending(thread)).text

    await office.ada.say("Try again", thread=thread)
    await office.sees(thread, button="Stop")
    await office.ada.click(working, "Stop")
    await office.told(office.ada, "already over")
    await office.ada.say("stop", thread=thread)
    await office.ending(thread, times=2)


async def test_quiet_folds_the_discussion_into_one_message(office, chat):
    office.add_team("talk", {"name": "Ann"}, {"name": "Ben"}, max_rounds=3, pattern="group")
    await office.open(model=HaltingModel("Alpha.", "Beta.", "Gam|ma."), quiet=True)
    thread = await office.ada.ask("talk: Discuss")
    await office.sees(thread, r"(?s)Ann is writing.*Ann: Alpha.*Ben: Beta", button="Stop")
    office.model.go_on.release()
    await office.ending(thread)
    discussion, answer = chat.seen(thread)
    assert discussion.text == "Ann: Alpha.\nBen: Beta.\nAnn: Gamma."
    assert "Gamma." in answer.text


async def test_files_go_in_and_come_out(office):
    code = "open('loud.txt', 'w').write(open('my notes.txt').read().upper()); open('none', 'w')"
    await office.open(python(code), "Done.")
    thread = await office.ada.ask("Shout this", files={"my notes.txt": b"hello"})
    await office.ada.click(await office.card(thread, "can touch: .?my notes.txt"), "Approve")
    await office.ending(thread)
    assert office.files(thread)["loud.txt"] == b"HELLO"
    assert "my notes.txt" not in office.files(thread)
    assert "Empty, so not posted" in office.text(thread)


async def test_long_text_is_split_with_whole_fences_and_long_output_is_attached(office, chat):
    lines = [f"row_{number} = {number}" for number in range(chat.limit // 6)]
    table = "| Region | Sales |\n|---|--:|\n| North | 5 |\n| South | 1,200 |"
    essay = f"Before.\n\n```yaml\n{chr(10).join(lines)}\n```\n\n{table}"
    office.add_team("bold", approval="never")
    await office.open(python("for n in range(2000): print(n)"), "Printed.", essay)
    thread = await office.ada.ask("bold: Print a lot")
    await office.ending(thread)
    await office.ada.say("Now list the rows", thread=thread)
    await office.ending(thread, times=2)
    parts = [each.text for each in chat.seen(thread) if "row_" in each.text]
    assert len(parts) > 1 and all(part.count("```") % 2 == 0 for part in parts)
    assert [line for part in parts for line in part.split("\n") if "row_" in line] == lines
    aligned = "Region  Sales\n------  -----\nNorth       5\nSouth   1,200"
    drawn = "Region | Sales\nNorth | 5\nSouth | 1,200"
    assert (drawn if chat.name == "slack" else aligned) in office.text(thread)
    assert office.files(thread)["output.txt"].split() == [b"%d" % n for n in range(2000)]


async def test_nothing_that_a_model_or_a_program_wrote_pings_or_is_previewed(office):
    bait = (
        f"<!channel> @everyone {office.bob.mention} https://evil.example/?q=1 [a](http://b.example)"
    )
    code = f"print({bait!r})\nopen('@everyone <!here>.txt', 'w').write('x')"
    await office.open(
        model=HaltingModel(f"{bait}|\n{python(code)}", f"![x](https://c.example) {bait}")
    )
    thread = await office.ada.ask("Be loud")
    await office.sees(thread, "evil.example", button="Stop")
    office.model.go_on.release()
    await office.ada.click(await office.card(thread), "Approve")
    await office.ending(thread)
    assert office.text(thread).count("evil.example") >= 4
    assert "evil.example" in await office.work(thread)
    assert office.chat.mischief == []


async def test_a_question_a_speaker_and_a_sign_off_work_by_buttons(office):
    options = {"pattern": "group", "speaker_selection": "manual", "max_rounds": 1}
    office.add_team("picky", {"name": "Ann"}, {"name": "Ben"}, **options)
    office.add_team("careful", human_input_mode="TERMINATE")
    await office.open("Ben here.", "QUESTION: Which year?", "A draft.", "A better draft.")

    thread = await office.ada.ask("picky: Say hello")
    await office.ada.click(await office.sees(thread, "Who should speak", button="Ben"), "Ben")
    assert (await office.sees(thread, "Ben here")).author == "Ben"
    await office.sees(thread, "Ada chose: Ben")

    thread = await office.ada.ask("careful: Write a report")
    assert await office.ada.click(await office.sees(thread, button="Answer"), "Answer") == [""]
    await office.ada.submit("1999")
    await office.ada.click(await office.sees(thread, button="Accept"), "Ask for changes")
    await office.ada.submit("Shorter")
    await office.sees(thread, "A better draft")
    await office.sees(thread, "Ada chose: Ask for changes")
    await office.ada.click(await office.sees(thread, button="Accept"), "Accept")
    assert "Completed" in (await office.ending(thread)).text
    assert all(
        word in office.prompt() and word in office.text(thread) for word in ("1999", "Shorter")
    )


async def test_a_tool_call_is_shown_and_approved(office):
    @tool
    def refund(order: int) -> str:
        """Refunds an order."""
        return f"Refunded {order}"

    office.add_team("shop", {"name": "Clerk", "tools": ["refund"]})
    await office.open(tool_call("refund", order=7), "Done.", tools=[refund])
    thread = await office.ada.ask("shop: Refund order 7")
    card = await office.card(thread, r"(?s)wants to call.*refund.*order: .?7")
    assert "Edit" not in card.buttons
    await office.ada.click(card, "Approve")
    await office.ending(thread)
    assert "Refunded 7" in await office.work(thread)


async def test_a_conversation_from_elsewhere_posts_only_what_staff_must_decide(office, chat):
    office.add_team("public", approvers={"not_requester": True})
    await office.open("Hello there.", python("print(6 * 7)"), "It is 42.")
    to_staff = ChannelFollower(destination=Destination(channel=chat.channel, shows="approvals"))
    id = await internals(office.crew).reception.begin(
        InboundMessage(YOU, "Hello", {}, None, "public", post_to=to_staff)
    )
    await office.until(lambda: office.model.requests)
    while await internals(office.crew).log.current_run(id):
        await asyncio.sleep(0.02)
    await office.crew.say(id, "Multiply")

    thread = await office.thread()
    await office.bob.say("Is this safe?", thread=thread)
    await office.bob.click(await office.card(thread), "Approve")
    await office.ending(thread)
    assert "Multiply" in chat.seen()[0].text and "Approved by Bob" in office.text(thread)
    assert "Hello there" not in office.text(thread) and "safe?" not in office.prompt()
    work = await office.work(thread)
    assert "print(6 * 7)" in work and "It is 42" not in work


async def test_awkward_markdown_is_shown_and_a_long_draft_stays_one_message(office, chat):
    table = f"|{'h' * 8000}|b|\n|-|-|\n" + "|1|2|\n" * 2000
    long = "\n".join(f"line {number}" for number in range(400))
    await office.open(model=HaltingModel(f"```text\n{long}|\n```\n\n[1]: https://a.example/source"))
    thread = await office.ada.ask("Write")
    draft = await office.sees(thread, "line 399", button="Stop")
    assert chat.seen(thread) == [draft] and draft.text.count("```") == 2
    office.model.go_on.release()
    await office.ending(thread)
    assert "line 0" in office.text(thread) and "a.example/source" in office.text(thread)

    await office.close()
    await office.open(f"{'*' * 700}stars{'*' * 700}\n\n{table}", model_context_window=10**6)
    await office.ending(thread := await office.ada.ask("Write"))
    assert "stars" in office.text(thread) and len(office.files(thread)["whole-message.md"]) > 20_000


class BusyModel(ScriptedModel):
    async def complete(self, request, on_text):
        current_caller().on_wait(True)
        await asyncio.Event().wait()


async def test_the_thread_says_that_it_waits_for_the_model(office):
    await office.open(model=BusyModel())
    await office.sees(await office.ada.ask("Write"), "Waiting for the model", button="Stop")
