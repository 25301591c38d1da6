"""Slack's own ways of asking, and who may use them."""

import pytest

from tests.bots.owners import assert_a_tick_needs_the_group
from tests.bots.slack.driver import User
from tests.support.slack.people import BOT
from tests.support.threads import python
from threadcrew import Person
from threadcrew.crew.crew import internals
from threadcrew_bots.slack import people

both_transports = pytest.mark.parametrize("platform", ["slack-socket", "slack-http"])


@both_transports
async def test_the_command_alone_opens_a_form_with_teams_and_files(office, chat):
    office.add_team("poets", {"name": "Poet"}, description="Writes verse. " * 20)
    await office.open("A verse.")
    form = await office.ada.command("")
    assert form.inputs["team"]["initial_option"]["value"] == "coder"
    typed = {"task": "Rhyme <this> & that", "team": "poets", "files": {"words.txt": b"moon"}}
    assert await office.ada.member.submit(form, **typed) == []
    assert (await office.sees(await office.thread(), "A verse")).author == "Poet"
    assert "Rhyme <this> & that" in office.prompt() and "moon" in office.prompt()
    [root] = chat.seen()
    assert "Ada asked poets" in root.text and "words.txt" in root.text
    assert office.ada.mention in root.text


@both_transports
async def test_the_shortcut_works_in_the_thread_of_its_message(office, chat):
    await office.open("It is a typo.")
    room = chat.room()
    message = await office.bob.member.say(room, "KeyError: 'totl'", files={"app.log": b"line 9"})
    form = await office.ada.member.shortcut(room, message)
    await office.ada.member.submit(form, task="Explain this")
    await office.sees((room, message["ts"]), "It is a typo")
    await office.sees((room, message["ts"]), r"(?s)Ada wrote:.*Explain this")
    assert "quoted messages" in office.prompt() and "totl" in office.prompt()
    assert "line 9" in office.prompt() and chat.seen() == []


async def test_a_direct_message_needs_no_mention_and_may_be_only_a_file(office, slack):
    await office.open("A table.", "Yes.")
    direct, admin = slack.workspace.add_channel("im"), Person(id="admin", name="Admin")
    await internals(office.crew).notes.add(f"person:{office.ada.id}", "Metric", by=admin)
    message = await office.ada.member.say(direct, "", files={"a.csv": b"x,y\n1,2\n"})
    await office.ending((direct, message["ts"]))
    await office.ada.member.say(direct, f"Is it {office.bob.mention}'s?", message["ts"])
    await office.ending((direct, message["ts"]), times=2)
    assert "a.csv" in office.prompt() and "Is it @Bob's?" in office.prompt()
    assert "- Metric" in office.prompt()  # Here a person has their own notes.


async def test_a_reply_sent_before_the_mention_was_dealt_with_is_heard(office, slack):
    await office.open("One.", "Two.")
    slack.fault("users.info", "503")
    thread = await office.ada.ask("First")
    await office.ada.say("Second", thread=thread)
    await office.until(lambda: office.model.requests and "Second" in office.prompt())
    assert office.prompt().index("First") < office.prompt().index("Second")


async def test_edits_joins_bots_and_quoted_mentions_start_nothing(office, chat, slack):
    await office.open("Only this.")
    room, say = chat.room(), office.ada.member.say
    await say(room, f"{BOT} edited", edited={"ts": "1.0"})
    await say(room, f"{BOT} from a bot", bot_id="B2")
    await say(room, f"&gt; {BOT} quoted\nWho wrote that?")
    await say(room, f"Type `{BOT} help` to begin")
    await say(room, "Look", attachments=[{"text": f"{BOT} forwarded"}])
    await slack.send_event({"type": "message", "subtype": "message_deleted", "channel": room.id})
    await slack.send_event({"type": "message", "subtype": "channel_join", "user": "U9", "text": ""})
    shared = [{"author_name": "Bob", "text": "Disk &lt; 5%"}]
    message = await say(room, f"{BOT} Explain", attachments=shared)
    await office.ending((room, message["ts"]))
    assert len(await internals(office.crew).records.of_kind("slack.inbox")) == 1
    assert "Bob\nDisk < 5%\n</data>" in office.prompt()


async def test_a_reply_that_is_also_sent_to_the_channel_is_a_turn(office):
    await office.open("One.", "Two.")
    room, root = thread = await office.ada.ask("First")
    await office.ending(thread)
    await office.ada.member.say(room, "Second", root, subtype="thread_broadcast")
    await office.sees(thread, "Two")


@pytest.mark.parametrize(
    ("account", "setting", "reason"),
    [
        ({"is_ultra_restricted": True}, "slack_guests", "Guests cannot"),
        ({"team_id": "T2"}, "slack_outsiders", "only for members"),
        ({"team_id": None, "is_stranger": True}, "slack_outsiders", "only for members"),
    ],
)
async def test_guests_and_outsiders_need_a_setting(office, chat, account, setting, reason):
    office.add_team("shared", approvers={"not_requester": True})
    visitor = User(chat, "Vi", **account)
    await office.open(python("print(1)"))
    thread = await office.ada.ask("shared: Print")
    card = await office.card(thread)
    await visitor.say("Delete everything instead", thread=thread)
    await visitor.say("Say nothing", thread=thread, to=office.ada)
    await visitor.ask("Do this", thread=thread)
    await visitor.click(card, "Approve")
    assert await visitor.command("") is None
    await office.until(lambda: len(visitor.told) == 3)
    assert all(reason in text for text in visitor.told) and await office.card(thread) == card

    assert await internals(office.crew).records.of_kind("slack.aside") == []

    await office.close()
    await office.open("Done.", **{setting: True})
    await visitor.click(card, "Approve")
    await office.sees(thread, "Approved by Vi")
    await office.ending(thread)
    assert "Delete everything" not in office.prompt()


async def test_a_user_group_can_be_the_approvers(office, slack):
    slack.scopes.add("usergroups:read")
    slack.workspace.groups["S1"] = [office.bob.member.user]
    office.add_team("ops", approvers={"groups": ["slack:S1"]})
    await office.open(python("print(1)"), "Done.", slack_user_groups=True)
    card = await office.card(thread := await office.ada.ask("ops: Print"))
    await office.ada.click(card, "Approve")
    await office.told(office.ada, "Only this team's approvers")
    await office.bob.click(card, "Approve")
    await office.sees(thread, "Approved by Bob")


async def test_a_schedule_stops_when_its_owner_leaves_the_teams_group(office, slack, monkeypatch):
    monkeypatch.setattr(people, "REMEMBERED_SECONDS", 0)
    slack.scopes.add("usergroups:read")
    slack.workspace.groups["S1"] = members = [office.ada.member.user]
    office.add_team("ops", allowed={"groups": ["slack:S1"]})
    await assert_a_tick_needs_the_group(office, members.clear, monkeypatch, slack_user_groups=True)


@pytest.mark.parametrize("kind", ["channel", "group"])
async def test_a_command_where_the_bot_is_not_says_how_to_add_it(office, slack, kind):
    await office.open("Unseen.")
    await office.ada.member.command(slack.workspace.add_channel(kind, has_bot=False), "Hello")
    await office.told(office.ada, "Add me with /invite")
    assert slack.calls["chat.postMessage"] == 1


async def test_a_thread_whose_history_is_rationed_is_still_answered(office, slack):
    await office.open("Tell me more.")
    thread = await office.bob.say("Context")
    slack.fault("conversations.replies", "429")
    await office.ada.ask("Help with this", thread=thread)
    await office.ending(thread)
    assert "could not be read" in office.prompt()


async def test_of_a_long_thread_the_first_and_the_latest_messages_are_read(office, slack):
    await office.open("Read.")
    room, root = thread = await office.bob.say("The start")
    for number in range(250):
        slack.workspace.add_message(room, root, user=office.bob.member.user, text=f"n{number}.")
    await office.ada.ask("Sum it up", thread=thread)
    await office.ending(thread)
    assert office.prompt().count("The start") == 1
    assert "n249." in office.prompt() and "n100." not in office.prompt()


async def test_a_run_is_in_the_time_zone_of_the_persons_profile(office, chat):
    await office.open("One.", "Two.", timezone="America/Lima")
    for tz, zone in (("Asia/Tokyo", "Asia/Tokyo"), ("Mars/Olympus", "America/Lima")):
        await office.ending(await User(chat, f"In {tz[:4]}", tz=tz).ask("What day is it?"))
        assert zone in office.prompt()
