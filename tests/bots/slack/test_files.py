"""Attachments, as Slack really hands them over."""

import asyncio

import pytest
from yarl import URL

from tests.support.slack.people import BOT
from tests.support.threads import python
from threadcrew_bots import Refused, bot
from threadcrew_bots.presenter import presenter
from threadcrew_bots.slack import downloads
from threadcrew_bots.slack.downloads import credentials_for


async def ask_with(office, slack, *files):
    room = office.chat.room()
    message = slack.workspace.add_message(
        room, user=office.ada.member.user, text=f"{BOT} Read", subtype="file_share", files=[*files]
    )
    await slack.announce(room, message)
    return room, message["ts"]


@pytest.mark.parametrize(
    ("details", "reason"),
    [
        ({"is_hidden": True}, "does not let me read it"),
        ({"is_external": True}, "kept outside Slack"),
        ({"size": 26 * 2**20}, "over the limit of 25 MB"),
    ],
)
async def test_a_file_that_cannot_be_had_starts_nothing_and_says_why(
    office, slack, details, reason
):
    await office.open()
    await ask_with(office, slack, slack.workspace.add_file("sales.csv", b"a,b", **details))
    await office.told(office.ada, f"sales.csv.*{reason}")
    assert office.model.requests == []


async def test_a_real_page_twin_names_and_a_slack_connect_file_all_arrive(office, slack):
    await office.open("Read.")
    add = slack.workspace.add_file
    hint = {"id": add("shared.txt", b"from afar")["id"], "file_access": "check_file_info"}
    files = [add("page.html", b"<p>mine</p>"), add("../a.txt", b"one"), add("a.txt", b"two"), hint]
    await office.ending(await ask_with(office, slack, *files))
    for words in ("<p>mine</p>", "a.txt (3 bytes)", "a-2.txt (3 bytes)", "shared.txt", "from afar"):
        assert words in office.prompt()


async def test_large_files_from_several_threads_are_fetched_in_turn(office, slack, monkeypatch):
    monkeypatch.setattr(bot, "FILE_BYTES", 2**19)
    download, under_way, most = downloads.download, set(), []

    async def slowly(api, handle, limit):
        under_way.add(handle)
        await asyncio.sleep(0.2)
        most.append(len(under_way))
        under_way.remove(handle)
        return await download(api, handle, limit)

    monkeypatch.setattr(downloads, "download", slowly)
    await office.open("Read.", "Read.", "Read.")
    files = [slack.workspace.add_file("a.txt", b"a" * 2**19) for _ in range(3)]
    for thread in [await ask_with(office, slack, file) for file in files]:
        await office.ending(thread)
    assert most == [1, 1, 1]


async def test_an_upload_whose_reply_was_lost_stands_once(office, chat, slack):
    office.add_team("bold", approval="never")
    fault = slack.fault("files.completeUploadExternal", "lose")
    await office.open(python("open('out.txt', 'w').write('x')"), "Done.")
    await office.ending(thread := await office.ada.ask("bold: Write"))
    assert fault.struck.is_set()
    assert [list(each.files) for each in chat.seen(thread) if each.files] == [
        ["main.py", "out.txt"]
    ]


async def test_a_workspace_without_uploads_is_told_what_it_missed(office, chat):
    office.add_team("bold", approval="never")
    chat.refuse_uploads()
    await office.open(python("open('out.txt', 'w').write('x')"), "Done.")
    await office.ending(thread := await office.ada.ask("bold: Write"))
    await office.sees(thread, "out.txt could not be posted. The workspace does not allow uploads")


async def test_files_that_slack_is_slow_to_share_still_stand_before_the_answer(office, chat, slack):
    office.add_team("bold", approval="never")
    slack.workspace.seconds_to_share = 0.25
    await office.open(python("print(1)"), "Done.")
    answer = await office.ending(thread := await office.ada.ask("bold: Write"))
    assert list(chat.seen(thread)[-2].files) == ["main.py"] and chat.seen(thread)[-1] == answer


def test_the_token_goes_only_to_slack():
    def headers(address):
        return credentials_for(URL(address), URL("https://slack.com/api/"), "token")

    assert headers("https://files.slack.com/x") == {"Authorization": "Bearer token"}
    assert headers("https://a.slack-edge.com/x") == {}
    for address in (
        "http://files.slack.com/",
        "https://notslack.com/",
        "https://slack.com.example/",
    ):
        with pytest.raises(Refused):
            headers(address)


async def test_an_upload_that_always_fails_is_given_up_after_longer_and_longer_pauses(
    office, slack, monkeypatch
):
    failures = []
    monkeypatch.setattr(presenter, "pause_after", lambda error, count: failures.append(count) or 0)
    office.add_team("bold", approval="never")
    slack.fault("files.completeUploadExternal", "503", times=99)
    await office.open(python("print(1)"), "Done.")
    await office.ending(thread := await office.ada.ask("bold: Write"))
    assert "main.py could not be posted. Its upload failed each time." in office.text(thread)
    assert failures == [1, 2, 3, 4]
