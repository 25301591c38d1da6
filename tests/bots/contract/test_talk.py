"""Which messages are for the team."""

import asyncio

import pytest

from tests.support.threads import python
from threadcrew.crew.crew import internals


@pytest.mark.every_transport
async def test_two_people_in_one_thread(office):
    await office.open(python("print(1)"), "It is one.", "Hello Bob.", "I read that.")
    thread = await office.ada.ask("Print one")
    card = await office.card(thread)
    await office.bob.say("And explain it", thread=thread)
    await office.bob.say("help", thread=thread, to=office.ada)
    await office.bob.ask("status", thread=thread)
    await office.told(office.bob, "waiting for approval: Print one")
    await office.ada.click(card, "Approve")
    await office.ending(thread)
    assert "Bob: And explain it" in office.prompt()

    await office.bob.ask("Greet me", thread=thread)
    await office.ending(thread, times=2)
    await office.ada.say("Thanks, that works!", thread=thread)
    await office.ada.say("Shall we ship on Friday?", thread=thread, to=office.bob)
    await office.bob.say("Monday is safer", thread=thread)
    await office.ada.ask("What did we decide?", thread=thread)
    await office.ending(thread, times=3)
    assert len(office.model.requests) == 4
    quoted = office.prompt().rpartition('<data source="quoted messages"')[2].partition("</data>")[0]
    assert "Friday" in quoted and "Bob: Monday is safer" in quoted and "Greet" not in quoted


@pytest.mark.every_transport
async def test_one_mention_starts_one_run_however_often_it_is_delivered(office, chat):
    await office.open("Once.", "Next.", "Never.")
    thread = await office.ada.ask("Say it")
    await chat.deliver_again()
    await office.ending(thread)
    await office.close()
    await office.open("Next.")
    await chat.deliver_again()
    await office.ada.say("Go on", thread=thread)
    await office.ending(thread, times=2)
    assert [each.text.split()[0] for each in chat.seen(thread)] == ["Once.", "Next."]


async def test_a_mention_in_a_thread_reads_it_with_its_files(office):
    await office.open("I see.")
    thread = await office.bob.say("Sales look odd", files={"sales.csv": b"month,total\n1,5\n"})
    await office.ada.say("They dropped in March", thread=thread)
    await office.ada.ask("Why?", thread=thread)
    await office.ending(thread)
    quoted = office.prompt().partition('<data source="quoted messages"')[2].partition("</data>")[0]
    assert "Bob: Sales look odd\nAda: They dropped in March" in quoted and "Why?" not in quoted
    assert "sales.csv" in office.prompt() and len(office.model.requests) == 1


async def test_what_is_not_for_the_bot_is_not_stored(office):
    await office.open()
    thread = await office.ada.say("A secret between us")
    await office.bob.say("Agreed", thread=thread)
    await office.ada.command("help")
    await office.told(office.ada, "starts a thread with the team .?coder")
    assert len(await internals(office.crew).records.of_kind(f"{office.chat.name}.inbox")) == 1


async def test_teams_are_listed_chosen_and_have_a_default_for_a_channel(office, chat):
    office.add_team("poets", {"name": "Poet"}, description="Writes verse.")
    office.add_team("secret", allowed={"people": [office.bob.id]})
    other = chat.add_channel()
    await office.open("A verse.", "Another.", "Code.", channels={other: {"team": "poets"}})
    await office.ada.command("teams", channel=other)
    listing = "\n".join(await office.told(office.ada, "poets"))
    assert "(the default here) Writes verse." in listing and "secret" not in listing

    await office.ada.command("Write", team="POETS")
    assert (await office.sees(await office.thread(), "A verse")).author == "Poet"
    assert (
        await office.sees(await office.ada.ask("Hi", channel=other), "Another")
    ).author == "Poet"
    await office.ending(await office.ada.ask("Note: not a team"))
    assert "Note: not a team" in office.prompt()
    await office.ada.command("Tell me", team="secret")
    await office.told(office.ada, "not open to you")


async def test_status_lists_a_persons_unfinished_runs(office):
    await office.open(python("print(1)"))
    await office.card(await office.ada.ask("Print one"))
    await office.ada.command("status")
    await office.bob.command("status")
    await office.told(office.ada, r"coder.? is waiting for approval: Print one.*https://")
    await office.told(office.bob, "no unfinished runs")


async def test_a_crew_channel_chats_in_place_and_starts_afresh(office, chat):
    crew_channel = {chat.channel: {"crew_channel": True}}
    await office.open("One.", "Two.", "Three.", channels=crew_channel)
    await office.ada.say("First")
    await office.ending(None)
    await office.bob.say("Lunch?", to=office.ada)
    await office.bob.ask("Second")
    await office.ending(None, times=2)
    assert "First" in office.prompt() and "Lunch" not in office.prompt() and not chat.threads()
    await office.ada.say("new")
    await office.ada.say("Third")
    await office.ending(None, times=3)
    assert "First" not in office.prompt()

    await office.close()
    await office.open(
        "Four.", channels={chat.channel: {"crew_channel": True, "afresh_after": 0.01}}
    )
    await asyncio.sleep(0.02)
    await office.ada.say("Fourth")
    await office.ending(None, times=4)
    assert "Third" not in office.prompt()


async def test_a_person_over_their_limit_is_told_once(office):
    await office.open("Spent.", limits={"person": {"tokens_per_day": 5}})
    thread = await office.ada.ask("Spend it")
    await office.ending(thread)
    for text in ("More", "More!", "help"):
        await office.ada.ask(text, thread=thread)
    await office.told(office.ada, "starts a thread")
    assert sum("tokens" in text for text in office.ada.told) == 1


async def test_a_short_answer_is_heard_and_thanks_are_not(office):
    await office.open("Plan A or plan B?", "A it is.", "Next.")
    thread = await office.ada.ask("Plan it")
    await office.ending(thread)
    await office.ada.say("A", thread=thread)
    await office.ending(thread, times=2)
    await office.ada.ask("Thank you so much!", thread=thread)
    await office.ada.say("ok", thread=thread)
    await office.ending(thread, times=3)
    assert "Thank" not in office.prompt() and office.prompt().endswith("Ada: ok")
