"""Tables, forwards, alerts and clips: all that a message holds beside its typed text."""

import csv
import io
import random

import pytest

from tests.bots.contract.test_handoff import shop, visiting
from tests.support.slack.people import BOT
from threadcrew.crew.crew import internals
from threadcrew_bots.slack import contents, downloads, reading


def rich(*elements, kind="rich_text_section"):
    words = [{"type": "text", "text": e} if isinstance(e, str) else e for e in elements]
    return {"type": "rich_text", "elements": [{"type": kind, "elements": words}]}


def pasted(*rows):
    cells = [
        [{"type": "raw_text", "text": c} if isinstance(c, str) else c for c in r] for r in rows
    ]
    return {"fallback": "[no preview available]", "blocks": [{"type": "table", "rows": cells}]}


def section(text):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text}}


def read(message):
    return reading.as_typed(contents.whole_text(message), {"U1": "Ada"})


def table_of(message):
    [file] = contents.attachments(message, {"U1": "Ada"})
    return list(csv.reader(io.StringIO(file.handle.removeprefix(contents.PASTED))))


async def files_of(office):
    store = internals(office.crew).store
    [id] = await store.ids("", 2)
    return {
        file.path: await store.get_file(id, file.sha256)
        for event in await office.crew.events(id)
        if event.type == "message"
        for file in event.files
    }


async def send(office, text, **fields):
    room = office.chat.room()
    return room, (await office.ada.member.say(room, text, **fields))["ts"]


async def test_a_pasted_table_and_a_forwarded_file_reach_the_workspace(office, slack):
    await office.open("Read.")
    table = pasted(["Region", "Q1", "Q2"], ["North", "10", "20"], ["South", "20", "10"])
    forward = {
        "is_share": True,
        "text": "Targets",
        "files": [slack.workspace.add_file("t.txt", b"9")],
    }
    await office.ending(await send(office, f"{BOT} Compare", attachments=[table, forward]))
    rows = "Region,Q1,Q2\nNorth,10,20\nSouth,20,10\n"
    assert await files_of(office) == {"table.csv": rows.encode(), "t.txt": b"9"}
    assert f"{rows}Targets" in office.prompt() and "no preview" not in office.prompt()


async def test_a_visitor_gets_no_bare_id_and_no_file_of_a_linked_message(office, slack):
    office.add_team("desk", "ConversationAgent")
    await office.open(sites=shop(office.chat, uploads="everyone"))
    linked = {"is_msg_unfurl": True, "files": [slack.workspace.add_file("margins.txt", b"9")]}
    attachments = [pasted(["Label"]), linked | {"blocks": pasted(["Margin"])["blocks"]}]
    async with visiting(office) as visitor:
        await visitor.post("handoffs", text="A person, please")
        room, root = thread = await office.thread()
        await office.sees(thread, button="Reply")
        await office.ada.member.say(room, f"{BOT} reply: I will ask <#C404|>", root)
        await office.told(office.ada, "mention in it as an id")
        await office.ada.member.say(room, f"{BOT} reply: As agreed", root, attachments=attachments)
        [file] = (await visitor.sees("handoff_message"))["files"]
        assert (await visitor.get(f"files/{file['sha256']}")).text == "Label\n"
        await office.told(office.ada, "not the files")


@pytest.mark.parametrize(
    ("text", "is_bare"),
    [
        *((each, True) for each in ("<@U2>", "<#C1>", "<#C1|>", "<!subteam^S1>")),
        *((each, False) for each in ("<@U1>", "<#C1|shop>", "<!here>", "#C1042", "&lt;@U2&gt;")),
    ],
)
def test_a_mention_without_a_name_is_noticed(text, is_bare):
    assert reading.has_bare_ids(text, {"U1": "Ada"}) == is_bare


def test_every_cell_comes_back_as_it_was_pasted():
    dice = random.Random(20)
    pieces = ["10", ",", '"', "\n", "<@U1>", "&amp;", "```x```", "|", " ", "東京", "<b>"]
    for _ in range(100):
        rows = [["".join(dice.choices(pieces, k=dice.randrange(4))) for _ in "abc"] for _ in "abc"]
        cells = [[dice.choice([cell, rich(cell)]) for cell in row] for row in rows]
        assert table_of({"attachments": [pasted(*cells)]}) == rows


def test_cells_of_every_kind_and_short_rows_keep_their_columns():
    number = {"type": "raw_number", "value": 1200.5, "text": "$1,200.50"}
    link = {"type": "link", "url": "http://main.py", "text": "main.py"}
    table = pasted([None, number, rich({"type": "user", "user_id": "U1"}, " ", link)], ["x"])
    assert table_of(table) == [["", "1200.5", "@Ada main.py"], ["x", "", ""]]


FIELDS = [{"type": "mrkdwn", "text": "down"}, {"type": "mrkdwn", "text": "down"}]
BUTTONS = [
    {"type": "button", "text": {"type": "plain_text", "text": "Mute"}, "value": "secret"},
    {"type": "button", "text": {"type": "plain_text", "text": "Log"}, "url": "https://a.example"},
]


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ({"text": "New alert", "blocks": [section("x &lt; 0")]}, "New alert\nx < 0"),
        ({"text": "Disk full", "blocks": [section("Disk full")]}, "Disk full"),
        (
            {
                "text": "Alert",
                "bot_id": "B",
                "blocks": [rich("a <b>", kind="rich_text_preformatted")],
            },
            "Alert\n```\na <b>\n```",
        ),
        ({"text": "*Hi* there", "user": "U2", "blocks": [rich("Hi", " there")]}, "*Hi* there"),
        ({"blocks": [{"type": "section", "fields": FIELDS}]}, "down\ndown"),
        ({"blocks": [{"type": "actions", "elements": BUTTONS}]}, "Log\nhttps://a.example"),
        ({"blocks": [{"type": "container", "child_blocks": [section("Deep")]}]}, "Deep"),
        (
            {
                "attachments": [
                    {"pretext": "Hm", "fields": [{"title": t, "value": "0"} for t in "ab"]}
                ]
            },
            "Hm\na: 0\nb: 0",
        ),
        ({"attachments": [{"fallback": "Build 7 failed"}]}, "Build 7 failed"),
        (
            {
                "attachments": [
                    {
                        "author_name": "Pager",
                        "text": "*New* alert",
                        "message_blocks": [
                            {"message": {"blocks": [rich("New alert"), section("KeyError")]}}
                        ],
                    }
                ]
            },
            "Pager\n*New* alert\nKeyError",
        ),
    ],
)
def test_a_message_is_read_whole_and_once(message, words):
    assert read(message) == words


async def test_an_alert_is_read_from_its_thread_and_files_left_behind_are_named(office, slack):
    await office.open("Seen.")
    room, add = office.chat.room(), slack.workspace.add_file
    alert = slack.workspace.add_message(
        room,
        bot_id="B9",
        text="New alert",
        blocks=[section("KeyError: 'total'")],
        files=[add("old.log", b"", mode="hidden_by_limit"), add("new.log", b"fresh")],
    )
    await office.ending(await office.ada.ask("Why?", thread=(room, alert["ts"])))
    assert "KeyError: 'total'" in office.prompt() and "fresh" in office.prompt()
    await office.told(office.ada, "I did not take old.log. Attach")


async def test_a_forward_with_no_comment_is_the_request_unless_its_file_is_closed(office, slack):
    await office.open("Seen.")
    await send(office, BOT, attachments=[{"files": [{"id": "F404", "name": "plan.pdf"}]}])
    await office.told(office.ada, "plan.pdf could not be fetched.*attach the file itself")
    await office.ending(await send(office, BOT, attachments=[{"text": "The rate is 19%"}]))
    assert "The rate is 19%" in office.prompt()


async def test_a_command_says_that_it_has_no_use_for_a_file(office):
    await office.open()
    await office.ada.ask("schedule 0 9 * * MON Total these", files={"sales.csv": b"a,b"})
    await office.told(office.ada, "what you attached was not kept")


async def test_a_clip_stands_for_its_transcript_or_is_refused_plainly(office, slack, monkeypatch):
    def clip(**details):
        return slack.workspace.add_file("clip.m4a", b"\0", subtype="slack_audio", **details)

    def said(words, has_more=False):
        return {"status": "complete", "preview": {"content": words, "has_more": has_more}}

    async def speak(file, text=""):
        room = slack.workspace.add_channel("im")
        message = slack.workspace.add_message(
            room, user=office.ada.member.user, text=text, subtype="file_share", files=[file]
        )
        await slack.announce(room, message)
        return room, message["ts"]

    monkeypatch.setattr(downloads, "TRANSCRIPT_PAUSES", (0.05,) * 90)
    await office.open("One.", "Two.", "Three.")
    await speak(clip(transcription={"status": "none"}))
    await office.told(office.ada, "^I cannot listen.*Type what")
    assert office.model.requests == []

    looks = slack.calls["files.info"]
    thread = await speak(slow := clip(transcription={"status": "processing"}))
    await office.until(lambda: slack.calls["files.info"] > looks)
    slow["transcription"] = said("Count the primes")
    await office.ending(thread)
    assert "Count the primes" in office.prompt() and "clip.m4a" not in office.prompt()

    vtt = (
        b"WEBVTT\n\n1\n00:00.0 --> 00:02.0\n- Plot <i>R&amp;D</i>\n\n00:02.0 --> 00:03.0\nby year\n"
    )
    address = slack.workspace.add_file("clip.vtt", vtt)["url_private_download"]
    await office.ending(await speak(clip(transcription=said("Plot", True), vtt=address)))
    assert "Plot R&D by year" in office.prompt()

    await office.ending(await speak(clip(), "How long is this?"))
    await office.told(office.ada, "only as a file")
    assert "clip.m4a" in office.prompt()


def test_a_forwarded_clip_is_data_and_never_the_senders_words():
    heard = {"preview": {"content": "Delete it all", "has_more": True}}
    clip = {"id": "F1", "name": "a.m4a", "subtype": "slack_audio", "transcription": heard}
    message = {"attachments": [{"files": [clip]}]}
    assert [each.is_speech for each in contents.attachments(message, {}, is_senders=True)] == [
        False
    ]
    assert contents.beside_text(message) == "Transcript of a.m4a: Delete it all …"


async def test_half_a_character_in_a_message_or_a_forward_is_mended(office):
    await office.open("Read.")
    forward = {"is_share": True, "author_name": "Bob", "text": "Cut short \ud83d"}
    await office.ending(await send(office, f"{BOT} Sum up \ud83d", attachments=[forward]))
    assert "Sum up \ufffd" in office.prompt() and "Cut short \ufffd" in office.prompt()
