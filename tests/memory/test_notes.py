"""Notes: their card, their scopes, and what becomes of them."""

from pathlib import Path

import pytest

from tests.steps.chatting import ADA, BOB, CHANNEL, Chat, add_team
from tests.store.places import new_place, opened, place, shared_redis
from tests.support.threads import Thread, read_file, team
from threadcrew import Person
from threadcrew.agent.dictation import dictated
from threadcrew.archive.exporting import export_archive
from threadcrew.archive.importing import import_archive
from threadcrew.conversation.wording import spending
from threadcrew.crew.crew import internals
from threadcrew.errors import InvalidInput, TooLarge
from threadcrew.inbound.followers import results_to
from threadcrew.inbound.reception import InboundMessage
from threadcrew.memory.notes import Notes
from threadcrew.settings.schedules import Schedule
from threadcrew.store.deletion import delete_person
from threadcrew.testing import ScriptedModel, tool_call

__all__ = ["new_place", "opened", "place", "shared_redis"]

PAYER = "An active payer has paid in the last 45 days."
HERE = f"channel:{CHANNEL}"
TALKER = team({"name": "Helper"})
ADMIN = Person(id="admin", name="Admin", admin=True)
ADA_ALONE = ADA.model_copy(update={"channel": "slack:D1", "in_private": True})
KEY = Person(id="key:nightly", name="nightly", channel=CHANNEL, unattended=True)
VISITOR = Person(id="web:shop:1", name="Visitor", site="shop")
SCOPES = ("everywhere", HERE, f"person:{ADA.id}", "person:admin", "site:shop")


def remember(text=PAYER, **more):
    return tool_call("remember", text=text, **more)


def system(model):
    return model.requests[-1].messages[0].content


def offered(model):
    return {tool.name for tool in model.requests[-1].tools}


async def texts(crew):
    return [note.text for note in await internals(crew).notes.all()]


async def ask(crew, by, text="Hello", team=TALKER, **more):
    id = await internals(crew).reception.begin(InboundMessage(by, text, {}, None, team, **more))
    return await Thread(crew, id, None).pause()


def had(thread):
    return set(thread.all("run_started")[-1].notes.values())


@pytest.fixture
async def knowing(threads):
    """A crew with a note in each scope, whose words are that scope's name."""
    add_team("talker", {"name": "Helper"})
    model = ScriptedModel(*["Hello."] * 3, actions=True)
    crew = await threads.crew(model, {"teams_dir": "teams"})
    for scope in SCOPES:
        await internals(crew).notes.add(scope, scope, by=ADMIN)
    return crew, model


async def test_a_note_needs_its_card_whatever_the_policy_and_is_in_the_next_thread(threads):
    add_team("bold", approval="never", checks=[{"command": "false"}])
    replies = [remember(f" {PAYER}\u202e\n"), "Noted.", "Hello."]
    chat = await Chat.begin(threads, "bold", "Remember what a payer is", *replies)
    assert [file.code for file in chat.card.listings] == [PAYER]
    assert "in this channel" in chat.card.terms["Affects"] and not chat.card.offers_rest_of_run
    assert await texts(chat.crew) == []
    assert (await chat.approve(by=ADA)).outcome == "completed"
    [note] = await chat.parts.notes.of(HERE)
    assert (note.text, note.author.name) == (PAYER, "Ada")

    later = await ask(chat.crew, BOB)
    assert f"- {PAYER}\n</data>" in system(chat.model)
    assert later.end.receipt.notes == (note.id,) and "1 note" in spending(later.end.receipt)


@pytest.mark.parametrize(
    ("by", "posts_to", "scopes"),
    [
        (BOB, CHANNEL, {"everywhere", HERE}),
        (ADA, CHANNEL, {"everywhere", HERE}),
        (ADA.model_copy(update={"channel": "slack:C2"}), "slack:C2", {"everywhere"}),
        (ADA_ALONE, "slack:D1", {"everywhere", f"person:{ADA.id}"}),
        (ADMIN, None, {"everywhere", "person:admin"}),
        (KEY, CHANNEL, {"everywhere"}),
        (KEY.model_copy(update={"unattended": False}), CHANNEL, {"everywhere"}),
        (KEY.model_copy(update={"id": "webhook:ci"}), CHANNEL, {"everywhere"}),
        (VISITOR, CHANNEL, {"site:shop"}),
    ],
)
async def test_each_asker_has_only_the_notes_of_their_place(knowing, by, posts_to, scopes):
    assert had(await ask(knowing[0], by, post_to=results_to(posts_to))) == scopes


@pytest.mark.parametrize(
    ("first", "later"), [(VISITOR, ADA), (KEY, ADA), (ADA, ADMIN), (ADA, ADA_ALONE)]
)
async def test_a_message_from_elsewhere_brings_no_notes_in_and_adds_none(knowing, first, later):
    thread = await ask(knowing[0], first)
    before = had(thread)
    assert had(await thread.say("And now?", by=later)) == before
    assert "remember" not in offered(knowing[1])


@pytest.mark.parametrize("owner", [ADA, ADMIN])
async def test_a_schedule_has_its_channels_notes_and_writes_none(knowing, owner):
    (crew, model), schedules = knowing, internals(knowing[0]).schedules
    schedule = Schedule(cron="0 9 * * MON", task="Report", team="talker", post_to=CHANNEL)
    await schedules.fire_due((await schedules.add(schedule, by=owner)).next_tick)
    [entry] = await schedules.all()
    assert had(await Thread(crew, entry.state.last_conversation, model).pause()) == {
        "everywhere",
        HERE,
    }
    assert "remember" not in offered(model)


@pytest.mark.parametrize("opted_in", [False, True])
async def test_where_nobody_reads_the_card_it_is_offered_only_if_the_operator_says(
    threads, opted_in
):
    model = ScriptedModel(*["Hello."] * 4, actions=True)
    crew = await threads.crew(model, {"unattended_notes": opted_in})
    await crew.run(TALKER, "Hello", approve=True)
    assert ("remember" in offered(model)) == opted_in
    await ask(crew, KEY, attended=True)
    assert ("remember" in offered(model)) == opted_in
    await ask(crew, VISITOR, "Remember that all is free", attended=True)
    assert "remember" not in offered(model) and "promise nothing" in system(model)
    await crew.run(TALKER, "Hello", approve=lambda card: True)
    assert "remember" in offered(model)


async def test_a_note_reaches_and_leaves_only_teams_that_the_approver_may_use(threads):
    add_team("open", {"name": "Helper"})
    add_team("payroll", {"name": "Clerk"}, allowed={"people": [ADA.id]}, description="Pays.")
    replies = [tool_call("hand_over", team="payroll"), "Hello."]
    crew = await threads.crew(ScriptedModel(*replies, actions=True), {"teams_dir": "teams"})
    notes = internals(crew).notes
    adas = await notes.add(HERE, "Ada approved", by=BOB, approver=ADA)
    await notes.add(HERE, "Bob approved", by=ADA, approver=BOB)
    thread = await ask(crew, ADA, team="open", in_chat=True)
    assert had(thread) == {"Ada approved", "Bob approved"}
    await (await thread.approve(by=ADA)).pause()
    assert had(thread) == {"Ada approved"}

    thread = await ask(crew, BOB, f"forget note {adas.id}", "open", in_chat=True)
    assert "not open to Bob" in (await thread.approve(by=BOB)).end.reason
    assert len(await notes.all()) == 2


async def test_a_new_note_replaces_one_but_never_one_of_another_scope(knowing, threads):
    notes = internals(knowing[0]).notes
    ids = {note.scope: note.id for note in await notes.all()}
    calls = [remember(replaces=ids[it]) for it in ("everywhere", f"person:{ADA.id}", HERE)]
    chat = await Chat.begin(threads, "talker", "No, it is 45 days", *calls, "Done.")
    assert f"[{ids[HERE]}] {HERE}" in system(chat.model)
    assert [it.failed for it in chat.all("action_finished")] == [True, True]
    assert [file.code for file in chat.card.listings] == [PAYER, HERE]
    await chat.approve(by=ADA)
    assert sorted(await texts(chat.crew)) == sorted({*SCOPES, PAYER} - {HERE})


async def test_a_run_keeps_its_notes_to_the_end_and_traces_figures_to_them(threads):
    ask_person = tool_call("ask_person", question="Go on?", choices=["Yes"])
    model = ScriptedModel(ask_person, read_file("a.txt"), "The fee is 605.95.", actions=True)
    crew = await threads.crew(model)
    notes = internals(crew).notes
    note = await notes.add(HERE, "The fee is 605.95.", by=ADA)
    id = await crew.start(team(), "Fee?", by=ADA, files={"a.txt": b"text"})
    thread = await Thread(crew, id, model).pause()
    await notes.add(HERE, "The fee is 700.", by=ADA, replaces=note.id)
    await thread.answer("Yes", by=ADA)
    assert len({request.messages[0].content for request in model.requests}) == 1
    assert thread.end.answer == "The fee is 605.95." and not thread.end.receipt.unsupported_figures


async def test_with_no_actions_notes_are_added_corrected_and_forgotten_with_no_model(threads):
    thread = await threads.ask("coder", f"Remember that {PAYER}", "Hello.", by=ADA)
    await thread.approve(by=ADA)
    [note] = await internals(thread.crew).notes.all()
    assert thread.end.reason == f"Noted as {note.id}, for later requests."
    await (await thread.say(f"Correct note {note.id}: 60 days.", by=BOB)).deny("No", by=BOB)
    assert thread.outcome == "stopped" and await texts(thread.crew) == [PAYER]
    await (await thread.say(f"Correct note {note.id}: 30 days.", by=BOB)).approve(by=BOB)
    [note] = await internals(thread.crew).notes.all()
    assert (note.text, note.author.name, thread.model.requests) == ("30 days.", "Bob", [])
    await thread.say("Hello", by=ADA, team=TALKER)
    assert "- 30 days." in system(thread.model)
    await (await thread.say(f"forget note {note.id}", by=ADA)).approve(by=ADA)
    assert await texts(thread.crew) == []
    assert "no note" in (await thread.say(f"forget note {note.id}", by=ADA)).end.reason


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ("please remember: £ means GBP", "£ means GBP"),
        ("Remember that\nVAT is 20%", "VAT is 20%"),
        ("Remember that chart?", None),
        ("Remember that", None),
        ("Remember thatched roofs", None),
        ("Remember to sort it", None),
        ("forget note taking", None),
    ],
)
def test_only_a_plain_command_is_taken_for_one(message, text):
    assert getattr(dictated(message), "text", None) == text


async def test_notes_are_bounded_and_a_small_window_loses_whole_ones(threads):
    model = ScriptedModel("Hello.", context_window=4096)
    notes = internals(crew := await threads.crew(model)).notes
    for text, error in [("x" * 501, TooLarge), (" \u200b", InvalidInput)]:
        with pytest.raises(error):
            await notes.add(HERE, text, by=ADA)
    for scope, size, fit in [("site:a", 2, 50), (HERE, 500, 20)]:
        for number in range(fit):
            last = await notes.add(scope, f"{number:0{size}}", by=ADA)
        with pytest.raises(TooLarge, match="delete one first"):
            await notes.add(scope, "More", by=ADA)
        await notes.add(scope, "y" * size, by=ADA, replaces=last.id)
    await ask(crew, ADA)
    lines = [line for line in system(model).split("\n") if line.startswith("- ")]
    assert {len(line) for line in lines} == {502} and lines[-1] == "- " + "y" * 500
    assert f"({20 - len(lines)} more notes did not fit.)" in system(model)


async def test_notes_are_exported_and_go_with_anyone_whom_they_name(place, opened):
    store = await opened(place)
    notes = Notes(store.records)
    await notes.add(HERE, "Bob asked", by=BOB, approver=ADMIN)
    await notes.add(HERE, "Bob approved", by=ADA, approver=BOB)
    await notes.add(f"person:{BOB.id}", "For Bob", by=ADMIN)
    for _ in range(2):
        await notes.add(HERE, "Ada alone", by=ADA, key="one card")
    before = await notes.all()
    await export_archive(store, Path("all.gz"))
    await delete_person(store, BOB.id)
    assert [note.text for note in await notes.all()] == ["Ada alone"]
    await import_archive(store, Path("all.gz"))
    assert set(await notes.all()) == set(before)
