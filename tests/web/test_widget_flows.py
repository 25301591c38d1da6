"""Whole tasks through the widget, in Chromium."""

import asyncio
import re

import pytest
from playwright.async_api import expect

from tests.support import sales
from tests.web.chat import Chat
from tests.web.harness import HELP_PAGES, PAUSE, python
from threadcrew.testing import ModelError, tool_call

pytestmark = pytest.mark.asyncio(loop_scope="module")

PRIMES = "print(sum(n for n in range(2, 100) if all(n % d for d in range(2, n))))"
PLOT = """\
import matplotlib.pyplot as plt
import numpy as np

x = np.linspace(0, 10, 200)
plt.plot(x, np.{}(x))
plt.savefig("wave.png")  # Shown in the chat."""
WRITER = {"name": "Writer", "type": "ConversationAgent"}


async def test_ask_stream_approve_and_see_the_result_on_the_demo_page(launch, page):
    site = await launch(python(PRIMES, f"I will **test each**{PAUSE} number."), "The sum is 1060.")
    chat = await Chat.open(page, site.url)
    await chat.press("Print the sum of the primes below 100")
    await expect(chat.messages("CodeGenAgent").locator(".markdown strong")).to_have_text(
        "test each"
    )
    await expect(chat.log).to_contain_text("CodeGenAgent is writing")

    site.model.go_on()
    card = chat.cards("Approval")
    await expect(card).to_contain_text(re.compile("Network.?None.*60 s · 512 MB"))
    await expect(chat.log.locator("pre")).to_have_text([PRIMES])
    await expect(card.locator("[data-token=keyword]").first).to_be_visible()
    assert await page.evaluate("typeof Prism") == "undefined"
    await page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    await chat.press("Copy")
    await expect(chat.button("Copied")).to_be_visible()
    assert (await page.evaluate("navigator.clipboard.readText()")).strip() == PRIMES

    await chat.button("Approve").press("Enter")
    await expect(chat.cards("Result").locator("pre")).to_have_text("1060")
    await expect(chat.cards("Outcome")).to_contain_text("Completed")
    await expect(card).to_contain_text("Approved by you")
    await expect(card).to_be_focused()
    await expect(page.get_by_role("button", name=re.compile("Approve|Deny|Stop"))).to_have_count(0)


async def test_a_failure_is_repaired_and_the_plot_appears(launch, page):
    repair = python(PLOT.format("sin"), "NumPy calls it `sin`.")
    site = await launch(python(PLOT.format("sine")), repair, team={"checks": [{"file": "*.png"}]})
    chat = await Chat.open(page, site.page)
    await chat.say("Plot a sine wave from 0 to 10")
    await chat.press("Approve all steps")

    await expect(chat.cards("Result").first).to_contain_text("AttributeError")
    repaired = chat.cards("Approval").last
    await expect(repaired).to_contain_text("Approved by policy")
    await repaired.get_by_text("Changes since the last attempt").click()
    await expect(repaired.locator("pre .removed")).to_have_text(["-plt.plot(x, np.sine(x))"])
    await expect(repaired.locator("pre .added")).to_have_text(["+plt.plot(x, np.sin(x))"])
    await expect(page.get_by_role("img", name="wave.png")).to_have_js_property("naturalWidth", 640)
    await expect(chat.cards("Check")).to_contain_text("Check passed: *.png exists")
    await expect(chat.cards("Outcome")).to_contain_text(re.compile("Verified.*2 attempts"))
    async with page.expect_download() as started:
        await page.get_by_role("button", name="Download wave.png").last.click()
    download = await started.value
    assert download.suggested_filename == "wave.png"
    assert (await download.path()).read_bytes().startswith(b"\x89PNG")


async def test_a_run_of_steps(launch, page):
    site = await launch(*sales.replies(), actions=True)
    chat = await Chat.open(page, site.page)
    for name, content in sales.FILES.items():
        await chat.attach(name, content)
    await chat.say(sales.TASK)
    card = chat.cards("Approval")
    await expect(card).to_contain_text("Step 1: Try the fix")
    await expect(card.locator(".diff .added")).to_contain_text(["* int"])
    await card.get_by_text("All of report.py").click()
    await expect(card.get_by_text("Sales figures")).to_be_visible()
    await chat.press("Approve all steps")
    await expect(chat.button("stop")).to_be_visible()
    line = chat.log.locator("summary", has_text="4 steps")
    await expect(line).to_contain_text("Work out the total")
    await expect(line).to_be_focused()
    await expect(page.get_by_text("Total: 900").last).to_be_hidden()
    await line.click()
    await expect(chat.cards("Step 1")).to_contain_text("AttributeError")
    await expect(chat.cards("Step 2")).to_contain_text("Total: 900")
    await chat.press("stop")

    outcome = chat.cards("Outcome")
    await expect(outcome).to_contain_text(re.compile("8 steps.*Check these figures.*37%"))
    offered = outcome.get_by_role("button", name="Download")
    await expect(offered).to_contain_text(["chart.png", "report.py"])
    await expect(offered).to_have_count(2)
    await expect(chat.log).to_contain_text(re.compile("Read report.py.*You chose stop", re.DOTALL))
    await expect(page.get_by_role("button", name="Download half.txt")).to_have_count(0)


async def test_edited_code_is_what_runs(launch, page):
    site = await launch(python("print('proposed')"), "Done.")
    chat = await Chat.open(page, site.page)
    await chat.say("Print a word")
    await chat.press("Edit")
    editor = page.get_by_label("Code of main.py")
    await expect(editor).to_be_focused()
    await editor.fill("")
    await chat.press("Approve")
    await expect(chat.alert).to_contain_text("empty")
    await editor.fill("print('edited')")
    await chat.press("Approve")

    await expect(chat.cards("Result").locator("pre")).to_have_text("edited")
    await expect(chat.cards("Approval")).to_contain_text(["Replaced", "Edited and approved by you"])


async def test_a_card_shows_every_file_and_any_can_be_edited(launch, page):
    reply = (
        "```python\n# words.py\nWORD = 'old'\n```\n\n"
        "```python\n# main.py\nfrom words import WORD\nprint(WORD)\n```"
    )
    chat = await Chat.open(page, (await launch(reply, "Done.")).page)
    await chat.say("Print a word")
    await expect(chat.cards("Approval").locator("pre")).to_contain_text(["print(WORD)", "'old'"])
    await expect(chat.log.locator("pre")).to_have_count(2)
    await chat.press("Edit")
    await page.get_by_label("File to edit").select_option("words.py")
    await page.get_by_label("Code of words.py").fill("WORD = 'new'")
    await chat.press("Approve")
    await expect(chat.cards("Result").locator("pre")).to_have_text("new")


async def test_code_without_a_fence_is_shown_once(launch, page):
    chat = await Chat.open(page, (await launch("import math\nprint(math.pi)")).page)
    await chat.say("Print pi")
    await expect(chat.cards("Approval")).to_contain_text("print(math.pi)")
    await expect(chat.messages("CodeGenAgent")).not_to_contain_text("math")


async def test_a_denial_with_a_reason_reaches_the_agent_and_one_without_stops(launch, page):
    site = await launch(python("print(1)"), python("print(2)"))
    chat = await Chat.open(page, site.page)
    await chat.say("Print a number")
    await chat.press("Deny")
    await page.get_by_label("Reason").fill("Make it even")
    await chat.press("Deny")
    await expect(chat.cards("Approval")).to_contain_text(["Denied by you", "print(2)"])
    assert "Make it even" in site.model.requests[1].messages[-1].content

    await chat.press("Deny")
    await chat.press("Deny")
    await expect(chat.cards("Outcome")).to_contain_text("Stopped")
    await expect(chat.cards("Result")).to_have_count(0)


async def test_stop_cuts_a_reply_short_and_a_new_conversation_starts_clean(launch, page):
    site = await launch(f"Let me think{PAUSE}", "Hello.")
    chat = await Chat.open(page, site.page)
    await chat.say("Think hard")
    await expect(chat.log).to_contain_text("Let me think")
    await chat.press("Stop")
    await expect(chat.cards("Outcome")).to_contain_text("Stopped")
    await expect(chat.log).to_contain_text("Let me think")

    await chat.press("New conversation")
    await expect(page.get_by_text("What should the team work on?")).to_be_visible()
    await chat.say("Hi")
    await expect(chat.cards("Outcome")).to_contain_text("Completed")
    await expect(chat.messages("You")).to_have_text(["Hi"])


async def test_a_question_then_changes_then_sign_off(launch, page):
    team = {"participants": [{**WRITER, "asks_questions": True}], "human_input_mode": "TERMINATE"}
    site = await launch("QUESTION: For whom?", "A long headline.", "Short.", team=team)
    chat = await Chat.open(page, site.page)
    await chat.say("Write a headline")
    await expect(chat.box).to_have_attribute("placeholder", "Your answer")
    await expect(page.get_by_text("For whom?")).to_have_count(1)
    await chat.say("Gardeners")

    await chat.press("Request changes")
    await expect(chat.button("Request changes")).to_be_disabled()
    await page.get_by_label("What should change?").fill("Shorter")
    await chat.press("Request changes")
    await expect(chat.messages("Writer").last).to_contain_text("Short.")
    await chat.press("Accept")
    await expect(chat.cards("Outcome")).to_contain_text("accepted the result")
    await expect(chat.cards("Request")).to_contain_text(["chose Request changes", "chose Accept"])


async def test_choosing_a_sub_team_as_the_speaker(launch, page):
    research = {"name": "research", "participants": [{**WRITER, "name": "Scout"}]}
    team = {"participants": [WRITER, research], "speaker_selection": "manual"}
    chat = await Chat.open(page, (await launch("I found three.", team=team)).page)
    await chat.say("Find sources")
    await chat.press("research")
    await expect(chat.log).to_contain_text(
        re.compile("Team research takes over.*I found three.*Team research hands back")
    )
    await expect(chat.button("Writer")).to_be_visible()


async def test_a_tool_call_shows_its_exact_arguments_and_its_result(launch, page):
    def weather(city: str) -> str:
        """The weather in a city."""
        return f"<b>Rain</b> in {city}"

    team = {"participants": [{**WRITER, "tools": ["weather"]}]}
    site = await launch(tool_call("weather", city="Oslo"), "It rains.", team=team, tools=[weather])
    chat = await Chat.open(page, site.page)
    await chat.say("How is the weather?")
    await expect(chat.cards("Approval")).to_contain_text(re.compile(r'weather.*"city": ?"Oslo"'))
    await expect(chat.button("Edit")).to_have_count(0)
    await chat.press("Approve")
    await expect(chat.cards("Tool result")).to_contain_text("<b>Rain</b> in Oslo")


async def test_a_limit_and_a_missing_package_are_named(launch, page):
    backup = python("import psycopg2\nprint(psycopg2.__version__)")
    replies = python("while True: pass"), backup, "Run it where PostgreSQL is installed."
    site = await launch(*replies, team={"approval": "never", "sandbox": {"timeout": 1}})
    chat = await Chat.open(page, site.page)
    await chat.say("Back up the database")
    await expect(chat.cards("Result")).to_contain_text(
        ["Stopped at the time limit", re.compile("Not run: needs.*psycopg2")]
    )


async def test_changes_to_pasted_code_come_as_a_diff(launch, page):
    pasted = "def double(n):\n    return n + 2\n\nprint(double(5))"
    fixed = python(pasted.replace("+", "*"), "It added instead of multiplying.")
    chat = await Chat.open(page, (await launch(fixed, "Fixed.", team={"approval": "never"})).page)
    await chat.say(python(pasted, "Fix this"))
    await chat.cards("Outcome").get_by_text("Changes").click()
    await expect(chat.cards("Outcome").get_by_text("+    return n * 2")).to_be_visible()


async def test_a_notice_and_a_model_failure_are_shown(launch, page):
    site = await launch("", ModelError("The provider refused the key. Check it."))
    chat = await Chat.open(page, site.page)
    await chat.say("Hi")
    await expect(chat.log).to_contain_text("reply was empty")
    await expect(chat.cards("Outcome")).to_contain_text(re.compile("Failed.*refused the key"))


async def test_a_discussion_folds_away_but_not_its_answer(launch, page):
    team = {"participants": [WRITER, {"name": "Critic", "type": "CriticAgent"}]}
    site = await launch("Dull.", "NOT APPROVED", "Bright.", "APPROVED", team=team)
    chat = await Chat.open(page, site.page)
    await chat.say("Write a headline")
    await expect(chat.cards("Outcome")).to_be_visible()
    await page.reload()
    await expect(page.get_by_text("Bright.")).to_be_visible()
    await expect(page.get_by_text("Dull.")).to_be_hidden()
    await page.get_by_text("Discussion").click()
    await expect(page.get_by_text("Dull.")).to_be_visible()


async def test_files_come_by_button_drop_and_paste_and_reach_the_code(launch, page):
    async def hand_over(kind, name, size=3):
        await chat.box.evaluate(
            """(box, [kind, name, size]) => {
                const data = new DataTransfer();
                data.items.add(new File(["x".repeat(size)], name));
                const init = { bubbles: true, dataTransfer: data, clipboardData: data };
                box.dispatchEvent(new (kind === "drop" ? DragEvent : ClipboardEvent)(kind, init));
            }""",
            [kind, name, size],
        )

    listing = (
        "import glob, os\nprint([(n, os.path.getsize(n)) for n in sorted(glob.glob('*.txt'))])"
    )
    site = await launch(python(listing), "Done.", team={"approval": "never"})
    chat = await Chat.open(page, site.page)
    attached = page.get_by_role("listitem")
    await chat.attach("größe.txt", b"\xff\x00" * 50_000)
    for count, given in enumerate([("drop", "a.txt"), ("paste", "a.txt"), ("drop", "b.txt")], 1):
        await expect(attached).to_have_count(count)
        await hand_over(*given)
    await chat.press("Remove b.txt")
    await hand_over("drop", "huge.txt", 25 * 2**20)
    await expect(chat.alert).to_contain_text("25 MB")

    held = asyncio.get_running_loop().create_future()
    await page.route("**/conversations", held.set_result, times=1)
    await chat.press("Send")
    await expect(page.get_by_role("progressbar", name="Uploading")).to_be_visible()
    await (await held).continue_()
    await expect(chat.cards("Result").locator("pre")).to_have_text(
        "[('a-2.txt', 3), ('a.txt', 3), ('größe.txt', 100000)]"
    )
    await expect(attached).to_have_count(0)


async def test_a_team_is_picked_and_a_past_conversation_goes_on(launch, page):
    shop = {"teams": ["helpdesk", "custom"]}
    replies = "From the writer.", "From the desk.", "Once more."
    site = await launch(*replies, team={"participants": [WRITER]}, shop=shop, settings=HELP_PAGES)
    chat = await Chat.open(page, site.page)
    await page.get_by_role("radio", name="custom").check()
    await chat.say("A poem, please")
    await expect(chat.messages("Writer")).to_contain_text("From the writer.")
    await expect(chat.box).to_be_focused()
    await chat.press("New conversation")
    await page.get_by_role("radio", name="helpdesk").check()
    await chat.say("When do I get my refund?")
    await expect(page.get_by_role("link", name="Returns: Refunds")).to_have_attribute(
        "href", "https://shop.example/help/orders/returns#refunds"
    )

    await chat.press("Past conversations")
    await page.get_by_role("button", name="A poem, please").click()
    await chat.say("Another")
    await expect(chat.messages("Writer")).to_contain_text(["From the writer.", "Once more."])
