"""Schedules, hand-overs and commands in people's own words."""

from tests.support.threads import python, run_code
from threadcrew.crew.crew import internals
from threadcrew.testing import ScriptedModel, tool_call


async def test_send_me_this_every_monday_brings_a_card_and_then_a_named_report(office, chat):
    office.add_team("bold", approval="never")
    call = tool_call("schedule", name="Weekly *answer*", cron="0 9 * * MON")
    replies = [run_code("print('answer', 6 * 7)"), "It is 42.", call, "That is set."]
    await office.open(model=ScriptedModel(*replies, actions=True), timezone="Asia/Tokyo")
    await office.ada.command("bold: Six times seven")
    thread = await office.thread()
    await office.sees(thread, "It is 42")
    await office.sees(thread, button="Save as recipe")
    await office.ada.say("Send me this every Monday at 9", thread=thread)
    card = await office.card(thread, r"Schedule: Weekly \*answer\*")
    assert all(
        it in card.text for it in ("At 09:00 on Monday", "Asia/Tokyo", "6 * 7", "no network")
    )
    assert card.text.count(" 09:00") == 4 and "Approve all steps" not in card.buttons
    await office.ada.click(card, "Approve")
    await office.sees(thread, "That is set")

    schedules = internals(office.crew).schedules
    [entry] = await schedules.all()
    await schedules.fire_due(entry.next_tick)
    await office.until(lambda: len(chat.threads()) == 2)
    await office.sees(chat.threads()[-1], "answer 42")
    assert chat.seen()[-1].text.startswith("Weekly *answer*")


async def test_a_hand_over_is_one_line_in_the_thread(office):
    office.add_team("legal", {"name": "Counsel"}, description="Knows our contracts.")
    replies = [tool_call("hand_over", team="legal"), "Thirty days.", "In writing."]
    await office.open(model=ScriptedModel(*replies, actions=True))
    thread = await office.ada.ask("What is our notice period?")
    await office.sees(thread, "Thirty days")
    text = office.text(thread)
    assert text.count("legal") == text.count("Handed over to the team legal.") == 1
    assert "Stopped" not in text and "notice period" not in text
    await office.ada.say("And how is it given?", thread=thread)
    await office.sees(thread, "In writing")
    assert "handed this request" not in office.prompt() and "helpful assistant" in office.prompt()


async def test_a_schedule_in_words_is_confirmed_in_private_with_no_model(office, chat):
    office.add_team("bold", approval="never")
    await office.open(python("print(1)"), "Done.", timezone="Asia/Tokyo")
    thread = await office.ada.ask("bold: One")
    await office.ada.click(await office.sees(thread, button="Save as recipe"), "Save as recipe")
    await office.ada.submit("weekly")
    await office.told(office.ada, "Saved")
    schedules = internals(office.crew).schedules

    await office.ada.command("schedule weekly every Friday at 5pm")
    await office.told(office.ada, "(?s)The recipe weekly.*At 17:00 on Friday")
    await office.ada.command("schedule every Monday at 9am run weekly")
    await office.told(office.ada, "(?s)The recipe weekly.*At 09:00 on Monday.*Asia/Tokyo.*confirm")
    await office.bob.command("confirm")
    await office.told(office.bob, "No schedule waits")
    assert await schedules.all() == []
    await office.ada.command("confirm")
    await office.told(office.ada, "Scheduled: the recipe weekly")
    [entry] = await schedules.all()
    schedule = entry.state.schedule
    assert (schedule.cron, schedule.timezone) == ("0 9 * * MON", "Asia/Tokyo")
    assert chat.threads() == [thread] and len(office.model.requests) == 2


async def test_a_mistyped_command_gets_a_private_hint_and_a_task_like_it_does_not(office, chat):
    await office.open("Here is a rota.", "Noted.", "One line.")
    for text, hint in {
        "stauts": "Did you mean .*status",
        "schedule every other Monday at 9 Report": "could not read that time",
        "schedule every Monday at 9 run missing": "There is no recipe",
    }.items():
        await office.ada.command(text)
        await office.told(office.ada, hint)
    assert chat.threads() == [] and office.model.requests == []
    thread = await office.ada.ask("schedule every nurse for two shifts")
    await office.ending(thread)
    await office.ada.ask("stats", thread=thread)
    await office.sees(thread, "Noted")
    await office.sees(await office.ada.ask("stats", files={"a.txt": b"1"}), "One line")
