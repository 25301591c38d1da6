"""From a run in the console to a task that `eval` reads."""

import io
import zipfile
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.console.driver import Console, signed_in
from threadcrew import Person
from threadcrew.conversation.events import RunFinished
from threadcrew.crew.crew import internals
from threadcrew.evaluation.task import Asked
from threadcrew.evaluation.task_files import read_tasks

pytestmark = pytest.mark.asyncio(loop_scope="module")

ADA = Person(id="slack:U1", name="Ada", channel="slack:C1", groups=("finance",))
TALKER = {"participants": ["ConversationAgent"]}
FILES = {"paid.csv": b"n\n605.95\n", "raw.bin": bytes(range(256)), "spare.txt": b"x"}


async def answered(site):
    id = await site.crew.start(None, "What did active payers bring in?", by=ADA, files=FILES)
    async for event in site.crew.follow(id):
        if isinstance(event, RunFinished):
            break
    return id


async def test_a_corrected_run_is_downloaded_with_its_files_and_its_place(launch, page):
    site = await launch("They paid 2,155.35.", team=TALKER)
    id = await answered(site)
    await internals(site.crew).reception.rate(id, 1, "bad", "It is 605.95, not 2155.35", by=ADA)
    console = await Console.open(page, site.url, f"conversation?id={id}")
    await console.click("Save as test")
    await expect(console.dialog.get_by_label("Right answer")).to_have_value("605.95")
    await console.dialog.get_by_label("spare.txt").uncheck()
    async with page.expect_download() as download:
        await console.click("Download")
    zipfile.ZipFile(await (await download.value).path()).extractall()

    [task] = read_tasks(Path("tasks/custom"))
    assert (task.text, task.right_answer) == ("What did active payers bring in?", "605.95")
    assert task.asked == Asked(place="channel:slack:C1", by=ADA.id, groups=("finance",))
    kept = {name: path.read_bytes() for name, path in task.files.items()}
    assert kept == {name: FILES[name] for name in ("paid.csv", "raw.bin")}


async def test_text_stays_text_and_a_bad_form_is_refused(launch):
    site = await launch("They paid 2,155.35.", team=TALKER)
    path, http = f"/tasks/{await answered(site)}/1", (await signed_in(site)).http
    form = (await http.get(path)).json()["form"]
    assert form["answer"] == "2,155.35"
    texts = "null", "no", "1.10", "a: b #c", "“x”", "!x *y", " a\n\tb \n", "a\r\nb\x1b", "a\x85\nb"
    for text in (*texts, "a\nb\n\n", "é\u00a0", "- a\n--- b"):
        packed = await http.post(path, json=form | {"task": text, "answer": text})
        zipfile.ZipFile(io.BytesIO(packed.content)).extractall()
        [task] = read_tasks(Path("tasks/custom"))
        assert (task.text, task.right_answer) == (text, text)

    for change, remedy in [
        ({"id": "../up"}, "small letters"),
        ({"team": "../up"}, "name a folder"),
        ({"task": " "}, "question is empty"),
        ({"answer": "?"}, "needs a word or a figure"),
        ({"answer": "a\n" * 21}, "at most 20 lines"),
        ({"files": ["other.csv"]}, "given no file"),
        ({"asked": {"place": "finance", "by": "ada"}}, "channel:ID"),
    ]:
        assert remedy in (await http.post(path, json=form | change)).json()["error"]["message"]
