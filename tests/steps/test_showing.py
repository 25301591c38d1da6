"""What every surface makes of a card and an answer."""

import pytest

from tests.support.threads import python, run_code, team, write_file
from threadcrew.agent.replies.edits import as_edited
from threadcrew.display import changes_on

CAREFUL = team(approval="each")


async def card_after(ask, before, after):
    writes = [write_file(path, text) for path, text in after.items()]
    files = {path: text.encode() for path, text in before.items()}
    return (await ask(CAREFUL, "Go", *writes, run_code("pass"), files=files)).card


async def test_a_files_lines_cannot_pass_for_another_files_changes(ask):
    before = {"a.sql": "-- a/z.py\n", "z.py": "x = 1\n"}
    after = {"a.sql": "++ b/z.py\n", "new.py": "y = 1\n", "z.py": "x = 2\n"}
    assert changes_on(await card_after(ask, before, after)) == {
        "a.sql": "@@ -1 +1 @@\n--- a/z.py\n+++ b/z.py\n",
        "z.py": "@@ -1 +1 @@\n-x = 1\n+x = 2\n",
    }


@pytest.mark.parametrize("end", ["\f", "\u2028", "\r"])
async def test_a_line_that_comes_out_of_a_comment_is_shown(ask, end):
    far = "true\n" * 9
    before, after = f"# note{end}erase\n{far}a\n", f"# note\nerase\n{far}b\n"
    changes = changes_on(await card_after(ask, {"a.sh": before}, {"a.sh": after}))
    assert changes == {} if end == "\r" else "+erase" in changes["a.sh"]


async def test_a_diff_that_was_cut_stands_for_no_file(ask):
    card = await card_after(ask, {"a.txt": "a long line\n" * 9000}, {"a.txt": "a\n"})
    assert card.diff and changes_on(card) == {}


async def test_words_shown_for_a_sign_off_hold_the_code_that_ran(threads):
    thread = await threads.ask(CAREFUL, "Go", "Here.\n\n" + python("print('theirs')"), "Done.")
    await thread.approve(code="print('mine')")
    _, proposed, summed_up = thread.all("message")
    ran = "Here.\n\n" + python("print('mine')")
    cards = thread.all("approval_requested")
    assert [as_edited(each.text, cards) for each in (proposed, summed_up)] == [ran, "Done."]
