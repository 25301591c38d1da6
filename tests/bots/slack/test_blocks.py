"""Tables and plans, in a workspace that takes them and in one that does not."""

import pytest

from tests.bots.slack.driver import User
from tests.support.slack import rules
from tests.support.threads import run_code
from threadcrew.testing import ScriptedModel
from threadcrew_bots import Post
from threadcrew_bots.presenter.markdown import split
from threadcrew_bots.slack import blocks

TABLE = "| Region | Sales |\n|---|---|\n| **North** | 5 |\n| https://a.example/s | |"


async def analysed(office):
    office.add_team("bold", approval="never")
    steps = [run_code("print(5)", title="Look"), run_code("pass", title="Add up")]
    await office.open(model=ScriptedModel(*steps, f"Before.\n\n{TABLE}\n\nAfter.", actions=True))
    await office.ending(thread := await office.ada.ask("bold: Go"))
    progress, _, answer = (each.raw[1] for each in office.chat.seen(thread))
    return progress, answer


def kinds(message):
    return [block["type"] for block in message["blocks"]]


async def test_steps_are_a_plan_and_the_answer_is_a_new_post_with_its_table(office, slack):
    progress, answer = await analysed(office)
    assert kinds(progress) == ["plan", "actions"]
    assert kinds(answer) == ["rich_text", "table", "rich_text", "context", "actions"]
    assert {"type": "link", "url": "https://a.example/s"} in rules.parts(answer["blocks"])
    assert answer["ts"] not in slack.workspace.edits


async def test_a_guest_who_may_not_use_the_bot_can_still_see_the_work(office, chat):
    await analysed(office)
    guest, thread = User(chat, "Gus", is_restricted=True), await office.thread()
    await guest.click(await office.sees(thread, button="Save as recipe"), "Save as recipe")
    await office.told(guest, "(?i)guest")
    await guest.click(await office.sees(thread, button="Show work"), "Show work")
    await office.told(guest, r"print\(5\)")


async def test_a_workspace_that_refuses_those_blocks_gets_text(office, slack):
    for method in ("chat.postMessage", "chat.update"):
        for kind in ("plan", "table"):
            slack.fault(method, "invalid_blocks", f'"type": "{kind}"', times=99)
    progress, answer = await analysed(office)
    assert rules.as_read(progress["blocks"]) == "What was done\n✅ Look\n✅ Add up"
    assert "Region               Sales" in rules.as_read(answer["blocks"])


@pytest.mark.parametrize(
    ("rows", "columns", "is_drawn"), [(1, 1, True), (250, 2, True), (60, 20, True), (2, 21, False)]
)
def test_a_large_table_comes_in_parts_that_each_have_its_header(rows, columns, is_drawn):
    cells = [[f"r{row}c{column}" for column in range(columns)] for row in range(rows + 1)]
    header, *body = ("|".join(["", *row, ""]) for row in cells)
    table = "\n".join([header, "|-" * columns, *body])
    parts = split(f"{table}\n\n{table}", blocks.fits, tables=True)
    sent = [blocks.message(Post(key="k", text=part)) for part in parts]
    for message in sent:
        rules.check_message(message, most_text=4000)
    tables = [part["rows"] for part in rules.parts(sent) if part["type"] == "table"]
    drawn = [[[cell["text"] for cell in row] for row in each] for each in tables]
    assert all(each[0] == cells[0] for each in drawn)
    assert [row for each in drawn for row in each[1:]] == cells[1:] * 2 * is_drawn
    assert "".join(parts).count(cells[-1][-1]) == 2


@pytest.mark.parametrize(
    "block",
    [
        {"type": "table", "rows": [[{"type": "raw_text", "text": "a"}]] * 101},
        {"type": "plan", "title": "A", "tasks": [{"task_id": "1", "title": "B", "status": "done"}]},
        {"type": "plan", "title": "A", "tasks": [{"title": "B", "status": "error"}]},
    ],
)
def test_the_local_slack_refuses_what_slack_would(block):
    with pytest.raises(rules.SlackError, match="invalid_blocks"):
        rules.check_message({"blocks": [block]}, most_text=4000)
