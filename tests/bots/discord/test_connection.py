"""Logging in, staying connected, and picking up what was missed."""

import subprocess
import sys
from unittest.mock import AsyncMock

import discord
import pytest

from tests.support.discord.server import HISTORY, SYNC
from tests.support.discord.world import Kind
from threadcrew import Crew
from threadcrew.adapters import ServeOptions
from threadcrew.crew.crew import internals
from threadcrew_bots.discord import connection, serve

DONE = "Completed"
WITH_CONTENT, WITHOUT = 37377, 4609


def state(office):
    return office.options.states.get("discord", str)()


async def test_with_no_token_it_does_nothing():
    options = ServeOptions("127.0.0.1", 0, False, print)
    await serve(Crew(), options)
    assert options.states == {}


def test_the_entry_points_import_neither_library():
    code = "import sys, threadcrew_bots.discord; assert not {'discord', 'aiohttp'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("token", ["wrong.token", "wröng"])
async def test_a_bad_token_ends_the_bot_alone(server, office, caplog, token):
    await office.open(discord_token=token, wait=False)
    await server.until(lambda: state(office) == "misconfigured")
    assert "Reset Token" in caplog.text
    assert len(server.calls) <= 1 and token not in caplog.text


@pytest.mark.parametrize(("code", "fix"), [(4004, "Reset Token"), (4011, "shard"), (4013, "4013")])
async def test_a_final_close_is_not_tried_again(server, office, caplog, code, fix):
    server.gateway.closes_with = code
    await office.open(wait=False)
    await server.until(lambda: state(office) == "misconfigured")
    assert fix in caplog.text and len(server.gateway.identifies) == 1


async def test_a_token_that_is_reset_meanwhile_ends_the_bot(server, office, caplog):
    await office.open()
    await server.gateway.close(4004)
    await server.until(lambda: state(office) == "misconfigured")
    assert "Reset Token" in caplog.text


async def test_it_waits_for_a_discord_that_is_down(server, office, ada):
    server.is_down = True
    await office.open("Hello.", wait=False)
    await server.until(lambda: state(office) == "reconnecting")
    server.is_down = False
    await server.until(lambda: state(office) == "connected")
    ada.say(server.general, f"{server.bot.mention} hello")
    await server.sees("Hello.")


async def test_a_crash_loop_cannot_use_up_the_days_logins(server, office, caplog):
    server.gateway.logins_a_day = connection.SPARE_LOGINS // 10
    await office.open(wait=False)
    await server.until(lambda: "spare" in state(office))
    assert "waits for 90 s" in caplog.text and server.gateway.identifies == []


async def test_commands_are_sent_only_when_they_change(server, office):
    for settings, syncs in (({}, 1), ({}, 1), ({"discord_command": "/team"}, 2)):
        await office.open(**settings)
        await office.close()
        assert len(server.called(SYNC)) == syncs
    assert {each["name"] for each in server.commands} == {"team", "Ask the crew"}


async def test_mentions_work_when_commands_cannot(server, office, ada, caplog):
    server.refuse(SYNC, 30034)
    server.interactions_endpoint = "https://example.com/interactions"
    await office.open("Hello.")
    ada.say(server.general, f"{server.bot.mention} hello")
    await server.sees("Hello.")
    assert "could not be set up" in caplog.text and "Interactions Endpoint URL" in caplog.text


async def test_without_message_content_it_works_and_says_what_that_costs(
    server, office, ada, caplog
):
    server.message_content = False
    await office.open("One.", "Two.")
    assert server.gateway.identifies == [WITH_CONTENT, WITHOUT]
    assert state(office) == "connected, without message content"
    assert "switch on Message Content Intent" in caplog.text

    ada.say(server.general, "chatter")
    ada.say(server.general, f"{server.bot.mention} count")
    ending = await server.sees(DONE)
    thread = ending.channel
    ada.say(thread, "go on")
    ada.say(thread, "hello?")
    ada.say(thread, "go on, please", reply_to=ending)
    await server.sees("Two.", thread)
    assert sum("does not let me read" in each.content for each in thread.messages) == 1

    by_role = ada.say(server.general, f"{server.guild.bot_role.mention} count")
    assert (await server.sees("does not let me read", server.general)).reply_to is by_role


async def test_the_intent_can_be_left_unasked(server, office, caplog):
    await office.open(discord_message_content=False)
    assert server.gateway.identifies == [WITHOUT] and "Intent" not in caplog.text


async def test_a_resumed_session_misses_nothing(server, office, ada):
    await office.open("Hello.")
    server.gateway.ask_to_reconnect()
    ada.say(server.general, f"{server.bot.mention} hello")
    await server.sees(DONE)
    assert (server.gateway.resumes, len(server.gateway.identifies)) == (1, 1)
    assert state(office) == "connected"


async def test_a_session_that_cannot_be_resumed_is_replaced_with_care(
    server, office, ada, monkeypatch
):
    monkeypatch.setattr(discord.Client, "before_identify_hook", AsyncMock())  # It sleeps for 5 s.
    await office.open("Hello.")
    server.gateway.sessions.clear()
    ada.say(server.general, f"{server.bot.mention} hello")
    await server.gateway.close()
    await server.sees("Hello.")
    assert len(server.gateway.identifies) == 2

    server.gateway.sessions.clear()
    server.gateway.logins_a_day = 20
    await server.gateway.close()
    await server.until(lambda: "spare" in state(office))
    assert len(server.gateway.identifies) == 2


async def test_what_was_written_while_it_was_down_is_picked_up(server, office, ada):
    staff, forum = server.add_role("Staff"), server.add_channel("help", Kind.FORUM)
    server.guild.members[ada.user].append(staff)
    settings = {
        "discord_direct_messages": True,
        "discord_roles": [staff.id],
        "channels": {f"discord:{forum.id}": {"crew_channel": True}},
    }
    ada.say(server.general, f"{server.bot.mention} from before it was ever started")
    await office.open(*["Yes."] * 3, **settings)
    ada.say(ada.direct, "first")
    for _ in range(2):
        ada.say(server.general, f"{server.bot.mention} first")
    await server.sees(DONE, times=3)
    await office.close()

    active, archived = server.threads()
    server.add_person("Bob").say(active, "Bob lacks the role")
    places = [active, archived, ada.direct]
    for place in places:
        ada.say(place, "second")
    server.archive(archived)
    post = ada.post(forum, "A new post", "with a task")
    mention = ada.say(server.general, f"{server.bot.mention} a new task")
    server.fail(HISTORY)

    await office.open(*["Again."] * 5, **settings)
    await server.sees(DONE, times=8)
    for place in (*places, post, server.world.channels[mention.id]):
        await server.sees("Again.", place)
    assert not any("Bob lacks" in office.prompt(number) for number in range(5))


async def test_talk_from_before_a_mention_is_not_taken_for_a_task_later(server, office, ada):
    await office.open("One.")
    thread = ada.start_thread(ada.say(server.general, "The build is red"))
    ada.say(thread, "delete the cache maybe")
    ada.say(thread, f"{server.bot.mention} what do you think?")
    await server.sees(DONE)
    assert "Ada: The build is red\nAda: delete the cache maybe" in office.prompt()
    await office.close()

    await office.open("Two.")
    ada.say(thread, "and now?")
    await server.sees(DONE, times=2)
    assert len(await internals(office.crew).records.of_kind("discord.inbox")) == 2
