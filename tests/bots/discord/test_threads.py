"""Showing a run where Discord's threads, permissions and limits get in the way."""

import pytest

from tests.support.discord.server import DOWNLOAD, EDIT, SEND, START_THREAD
from tests.support.discord.world import Kind, May
from tests.support.threads import python
from threadcrew.crew.crew import YOU, internals
from threadcrew.inbound.followers import ChannelFollower, Destination
from threadcrew.inbound.reception import InboundMessage

DONE = "Completed"
WRITES_A_FILE = python("open('out.txt', 'w').write('x'); print(6 * 7)")


def ask(server, person, text="multiply"):
    return person.say(server.general, f"{server.bot.mention} {text}")


async def test_a_card_works_days_later_in_an_archived_thread(server, office, ada):
    await office.open(WRITES_A_FILE)
    ada.command(server.general, "crew", task="multiply")
    card = await server.sees("Approve")
    await office.close()
    server.archive(card.channel)
    server.clock.skip(3 * 86400)
    await office.open("It is 42.")
    ada.click(card, "Approve")
    await server.sees(DONE, card.channel)
    await server.until(lambda: "Approved by Ada" in card.content and not card.buttons)
    assert (await server.sees("out.txt")).files["out.txt"] == b"x"


async def test_a_command_and_a_click_are_answered_before_anything_slow(server, office, ada):
    await office.open(WRITES_A_FILE, discord_direct_messages=True)
    download = server.hold_reply(DOWNLOAD)
    asked = ada.command(ada.direct, "crew", task="multiply", file=("a.txt", b"6"))
    await server.until(lambda: download.met.is_set() and asked.told == "Got it.")
    download.release()
    card = await server.sees("Deny")
    lookup = server.hold_reply("GET /guilds/{guild_id}/members/{user_id}")
    click = ada.click(card, "Deny")
    await lookup.met.wait()
    assert click.is_answered
    lookup.release()
    await server.sees("Stopped")


async def test_an_edit_opens_an_archived_thread_again(server, office, ada):
    await office.open(WRITES_A_FILE)
    ask(server, ada)
    card = await server.sees("Approve")
    server.refuse(EDIT, 50083)
    ada.click(card, "Deny")
    await server.until(lambda: "Denied by Ada" in card.content)
    assert [call.body for call in server.called("PATCH /channels/{channel_id}")] == [
        {"archived": False}
    ]


async def test_a_form_outlives_a_restart(server, office, ada):
    await office.open(WRITES_A_FILE)
    ask(server, ada)
    opened = ada.click(await server.sees("Edit"), "Edit")
    await server.until(lambda: opened.modal)
    await office.close()
    await office.open("It is 43.")
    ada.submit(opened, "print(42 + 1)")
    await server.sees("```\n43\n```")


async def test_a_form_that_is_refused_gives_back_what_was_typed(server, office, ada):
    await office.open(WRITES_A_FILE)
    ask(server, ada)
    card = await server.sees("Edit")
    opened = ada.click(card, "Edit")
    await server.until(lambda: opened.modal)
    ada.click(card, "Deny")
    await server.sees("Stopped")
    submitted = ada.submit(opened, "print('an hour of work')")
    await server.until(lambda: "already denied" in submitted.told)
    assert submitted.replies[0].files == {"what-you-typed.txt": b"print('an hour of work')"}


async def test_a_locked_thread_is_given_up_and_the_asker_told(server, office, ada):
    await office.open(WRITES_A_FILE, "It is 42.")
    ask(server, ada)
    card = await server.sees("Approve")
    server.archive(card.channel, locked=True)
    ada.click(card, "Approve")
    await server.sees("The thread is locked", server.general)
    assert len([call for call in server.calls if call.status == 403]) == 1


@pytest.mark.parametrize(
    ("denied", "named"),
    [
        (May.CREATE_THREADS, "Create Public Threads"),
        (May.SEND_IN_THREADS, "Send Messages in Threads"),
        (May.CREATE_THREADS | May.READ_HISTORY, "Create Public Threads"),
        (May(0), "as many active threads"),
    ],
)
async def test_with_no_thread_to_be_had_it_answers_in_place(server, office, ada, denied, named):
    server.deny(server.general, denied)
    server.guild.most_active_threads = 1000 if denied else 0
    await office.open("It is 42.")
    ask(server, ada)
    await server.sees(DONE, server.general)
    assert named in server.general.messages[1].content
    assert [call for call in server.calls if call.status == 403] == []


async def test_where_it_may_not_post_it_names_the_permission_elsewhere(server, office, ada):
    server.deny(server.general, May.SEND_MESSAGES | May.SEND_IN_THREADS)
    await office.open("It is 42.", "It is 42.")
    asked = ada.command(server.general, "crew", task="multiply")
    await server.until(lambda: "I lack Send Messages in" in asked.told)
    ask(server, ada)
    await server.sees("I lack Send Messages in", ada.direct)


async def test_without_attach_files_the_rest_still_arrives(server, office, ada):
    server.deny(server.general, May.ATTACH_FILES)
    await office.open(WRITES_A_FILE, "It is 42.")
    ask(server, ada)
    ada.click(await server.sees("Approve"), "Approve")
    await server.sees(DONE)
    await server.sees("`out.txt` could not be posted. I lack Attach Files")


@pytest.mark.parametrize("text", ["<@> :: <>", "😀" * 200 + " count"])
async def test_any_task_gives_a_thread_a_name(server, office, ada, text):
    await office.open("Hello.")
    asked = ask(server, ada, text)
    assert (await server.sees("Hello.")).channel.id == asked.id


async def test_a_thread_whose_making_was_not_confirmed_is_used(server, office, ada):
    server.lose_reply(START_THREAD)
    await office.open("Hello.")
    asked = ask(server, ada)
    assert (await server.sees(DONE)).channel.id == asked.id
    assert [call.code for call in server.called(START_THREAD)] == [None, 160004]


async def test_with_no_history_to_read_the_nonce_prevents_a_repeat(server, office, ada):
    server.deny(server.general, May.READ_HISTORY)
    server.lose_reply(SEND, containing=DONE)
    await office.open("One.", "Two.")
    ask(server, ada)
    thread = (await server.sees(DONE)).channel
    ada.say(thread, "and again")
    await server.sees(DONE, times=2)
    await server.sees("Two.")
    nonces = [call.body["nonce"] for call in server.called(SEND) if DONE in call.body["content"]]
    assert nonces[0] == nonces[1] and thread.messages[-1].nonce != nonces[0]


async def test_long_after_a_lost_reply_the_history_prevents_a_repeat(server, office, ada):
    held = server.hold_reply(SEND, containing="One.")
    await office.open("One.")
    ask(server, ada)
    await held.met.wait()
    await office.close()
    server.clock.skip(3600)
    await office.open()
    thread = (await server.sees(DONE)).channel
    assert sum("One." in message.content for message in thread.messages) == 1


async def test_automod_costs_one_message_and_is_named(server, office, ada):
    server.blocked_words = ["heck"]
    await office.open("What the heck.")
    ask(server, ada)
    await server.sees("AutoMod blocked it")
    await server.sees(DONE)


async def test_a_rate_limit_in_one_thread_does_not_hold_up_another(server, office, ada):
    limited = server.throttle(SEND, 3600, containing="One.")
    await office.open("One.", "Two.")
    ask(server, ada)
    await limited.met.wait()
    second = ask(server, ada)
    assert (await server.sees(DONE)).channel.id == second.id


async def test_a_forum_is_no_destination(server, office, caplog):
    forum = server.add_channel("reports", Kind.FORUM)
    await office.open("One.", "Two.")
    for channel in (forum.id, "general"):
        to = ChannelFollower(destination=Destination(channel=f"discord:{channel}"))
        await internals(office.crew).reception.begin(
            InboundMessage(YOU, "report", {}, None, None, post_to=to)
        )
    await server.until(lambda: "A forum takes no plain messages" in caplog.text)
    await server.until(lambda: "'general' is not a Discord channel's ID" in caplog.text)


async def test_no_note_leaves_a_private_thread(server, office, ada):
    room = server.add_channel("board", Kind.TEXT)
    thread = server.add_channel("aside", Kind.THREAD, parent=room, owner=ada.user, is_private=True)
    thread.members = [ada.user]
    await office.open("I cannot keep notes here.")
    ada.say(thread, f"{server.bot.mention} Remember that Bob is leaving")
    await server.sees("I cannot keep notes here", thread)
    assert "Remember this" not in str(thread.messages)
