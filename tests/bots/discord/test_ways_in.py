"""Everything that wakes the bot on Discord, and what must not."""

import asyncio

import pytest

from tests.support.discord.server import DOWNLOAD
from tests.support.discord.world import Kind
from tests.support.threads import python
from threadcrew.crew.crew import internals

DONE = "Completed"


def crew_channel(channel):
    return {f"discord:{channel.id}": {"crew_channel": True}}


async def test_the_command_takes_a_team_and_a_file(server, office, ada):
    await office.open("There are two rows.")
    typing = ada.autocomplete(server.general, "crew", team="LYST")
    assert [each["value"] for each in await server.until(lambda: typing.choices)] == ["analyst"]

    file = ("sales.csv", b"month,total\nmay,3\njune,4\n")
    asked = ada.command(server.general, "crew", task="Count rows", team="analyst", file=file)
    answer = await server.sees("two rows")
    [root] = server.general.messages
    assert "**Ada** asked **analyst**" in root.content
    assert (answer.channel.id, answer.channel.name) == (root.id, "Count rows")
    assert answer.channel.members == [ada.user]
    assert "june,4" in office.prompt()
    await server.until(lambda: asked.told == "Got it.")


async def test_the_answer_to_a_word_replaces_the_acknowledgement(server, office, ada):
    await office.open()
    asked = ada.command(server.general, "crew", task="teams")
    await server.until(lambda: "`coder`" in asked.told)
    assert len(asked.replies) == 1 and server.general.messages == []


async def test_a_persons_runs_are_not_listed_in_public(server, office, ada):
    await office.open(python("print(1)"), discord_direct_messages=True)
    ada.say(ada.direct, "Draft my resignation")
    await server.sees("Approve")
    ada.say(server.general, f"{server.bot.mention} status")
    assert "resignation" not in (await server.sees("/crew status", server.general)).content


async def test_a_command_longer_than_a_message_is_repeated_whole(server, office, ada):
    await office.open("Fine.")
    ada.command(server.general, "crew", task="word " * 1198 + "the end")
    thread = (await server.sees(DONE)).channel
    assert sum(message.content.count("word") for message in thread.messages) == 1198
    assert len(thread.name) <= 100


async def test_a_mention_of_the_managed_role_counts(server, office, ada):
    await office.open("Hello.")
    asked = ada.say(server.general, f"{server.guild.bot_role.mention} greet me")
    assert (await server.sees("Hello.")).channel.id == asked.id
    assert "<@" not in office.prompt()


async def test_a_reply_to_the_bot_counts_even_with_the_ping_off(server, office, ada):
    await office.open("Hello.")
    ada.say(server.general, f"{server.bot.mention} help")
    ada.say(server.general, "greet me", reply_to=await server.sees("I bring in"), ping=False)
    await server.sees("Hello.")


async def test_what_is_not_a_person_speaking_to_the_bot_is_ignored(server, office, ada):
    await office.open("Hello.")
    call = f"{server.bot.mention} greet me"
    server.add_person("Rival", bot=True).say(server.general, call)
    ada.say(server.general, call, webhook_id=1)
    ada.say(server.general, call, type=6)
    ada.say(server.general, "@everyone greet me")
    ada.say(server.general, f"Write `{server.guild.bot_role.mention}` to call it")
    real = ada.say(server.general, call)
    await server.sees(DONE)
    assert [thread.id for thread in server.threads()] == [real.id]
    assert len(await internals(office.crew).records.of_kind("discord.inbox")) == 1


async def test_a_second_delivery_of_a_command_is_not_answered_again(server, office, ada):
    await office.open("Hello.")
    server.interactions.deliver(ada.command(server.general, "crew", task="greet me"))
    await server.sees(DONE)
    assert len(server.threads()) == 1


async def test_the_message_command_asks_what_to_do_with_a_message(server, office, ada):
    await office.open("The disk is full.")
    embeds = [{"title": "Alert", "fields": [{"name": "disk", "value": "100% used"}]}]
    monitor = server.add_person("Monitor", bot=True)
    alert = monitor.say(server.general, embeds=embeds, files={"df.txt": b"/dev/sda1 0 free"})
    opened = ada.message_command("Ask the crew", alert)
    await server.until(lambda: opened.modal)
    ada.submit(opened, "Explain this", "analyst")
    answer = await server.sees("disk is full")
    assert answer.channel.id == alert.id
    assert all(each in office.prompt() for each in ("Explain this", "disk: 100% used", "0 free"))
    assert (
        await internals(office.crew).store.conversation(await conversation_in(office))
    ).team == "analyst"


async def conversation_in(office):
    [follower] = await internals(office.crew).records.of_kind("discord.follower")
    return follower.name


async def test_a_reply_or_a_forward_brings_its_words_and_files(server, office, ada):
    await office.open("One.", "Two.")
    bob = server.add_person("Bob")
    earlier = bob.say(server.general, "Totals look odd", files={"totals.csv": b"a,b\n7,8\n"})
    ada.say(server.general, f"{server.bot.mention} is {bob.mention} right?", reply_to=earlier)
    thread = (await server.sees(DONE)).channel
    assert all(
        each in office.prompt() for each in ("is @Bob right?", "Bob: Totals look odd", "7,8")
    )

    ada.say(thread, forwarded=bob.say(server.general, "The rate is 19 percent"))
    await server.sees("Two.", thread)
    assert "19 percent" in office.prompt()


async def test_every_post_in_a_crew_forum_is_a_task(server, office, ada):
    forum, other = server.add_channel("help", Kind.FORUM), server.add_channel("chat", Kind.FORUM)
    await office.open("One.", "Two.", channels=crew_channel(forum))
    ignored = ada.post(other, "Lunch?", "Anyone hungry")
    post = ada.post(forum, "Sort a list", "It has dates in it")
    await server.sees(DONE, post)
    assert "Sort a list\n\nIt has dates in it" in office.prompt()
    await server.sees("Two.", ada.post(other, "Dates", f"{server.bot.mention} parse them"))
    assert len(ignored.messages) == 1


async def test_where_there_are_no_threads_it_answers_in_place(server, office, ada):
    voice = server.add_channel("stand-up", Kind.VOICE)
    await office.open("One.", "Two.", "Three.", discord_direct_messages=True)
    ada.say(voice, f"{server.bot.mention} count")
    await server.sees(DONE, voice)
    ada.say(ada.direct, "remember 42")
    await server.sees(DONE, ada.direct)
    ada.command(ada.direct, "crew", task="what was it?")
    await server.sees("Three.", ada.direct)
    assert "remember 42" in office.prompt()


async def test_a_long_paste_is_the_message(server, office, ada):
    await office.open("One.", "Two.")
    ada.say(server.general, f"{server.bot.mention} hello")
    thread = (await server.sees(DONE)).channel
    paste = "Review this. " + "@property " * 2000 + "The end."
    assert ada.say(thread, paste).content == ""
    await server.sees("Two.")
    events = await office.crew.events(await conversation_in(office))
    said = [each for each in events if each.type == "message" and each.role == "user"][-1]
    assert (said.text, said.files) == (paste, ())


async def test_a_file_that_is_too_large_is_never_fetched(server, office, ada):
    await office.open()
    asked = ada.say(server.general, f"{server.bot.mention} read", files={"big.csv": 400 * 2**20})
    assert (await server.sees("big.csv")).reply_to is asked
    assert server.called(DOWNLOAD) == []


@pytest.mark.parametrize("is_deleted", [False, True])
async def test_an_address_that_has_expired_is_renewed(server, office, ada, is_deleted):
    await office.open(python("print(1)"))
    records = internals(office.crew).records
    while not any(mark.version > 1 for mark in await records.of_kind("discord.heard")):
        await asyncio.sleep(0.02)  # Or catching up could find the message, with a fresh address.
    asked = ada.say(server.general, f"{server.bot.mention} read", files={"a.csv": b"x,y\n1,2\n"})
    server.clock.skip(2 * 86400)
    if is_deleted:
        server.general.messages.remove(asked)
        await server.sees("a.csv could not be fetched")
    else:
        await server.sees("Approve")
        assert [call.status for call in server.called(DOWNLOAD)] == [404, 200]
