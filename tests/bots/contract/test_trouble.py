"""Outages, lost replies, crashes and crowds."""

import asyncio

import pytest

from tests.bots.office import ENDED, square_it
from tests.support.threads import for_ever, python
from threadcrew.crew.crew import internals
from threadcrew.testing import ScriptedModel


@pytest.mark.parametrize("how", ["lose", "fail", "throttle"])
async def test_a_post_that_goes_wrong_stands_in_the_thread_once(office, chat, how):
    has_struck = chat.fault(how, "The answer")
    await office.open("The answer.")
    thread = await office.ada.ask("Ask")
    await office.ending(thread)
    assert has_struck() and office.text(thread).count("The answer") == 1


async def test_after_an_outage_and_a_restart_the_thread_catches_up_in_order(office, chat):
    office.add_team("bold", approval="never")
    await office.open("Hello.", python("print('first' * 2)"), "It ran.")
    thread = await office.ada.ask("bold: Hello")
    await office.ending(thread)
    chat.set_outage(True)
    [id] = [
        each.name for each in await internals(office.crew).records.of_kind(f"{chat.name}.follower")
    ]
    await office.crew.say(id, "Run it")
    while await internals(office.crew).log.current_run(id):
        await asyncio.sleep(0.02)
    await office.close()
    chat.set_outage(False)
    await office.open()
    await office.ending(thread, times=2)
    text, order = office.text(thread), ["Hello.", "Run it", "firstfirst", "It ran."]
    assert sorted(order, key=text.index) == order and all(text.count(each) == 1 for each in order)


async def test_a_closed_channel_is_reported_and_not_tried_for_ever(office, chat, caplog):
    await office.open(model=ScriptedModel("word " * 2000, seconds_per_word=0.05))
    await office.ada.command("Talk")
    await office.sees(await office.thread(), "word")
    chat.close_channel()
    await office.told(office.ada, "I cannot post there, so I have stopped")
    [follower] = await internals(office.crew).records.of_kind(f"{chat.name}.follower")
    assert (
        follower.due_at is None
        and await internals(office.crew).log.current_run(follower.name) is None
    )
    assert "cannot be shown" in caplog.text


async def test_a_result_whose_message_was_deleted_is_posted_anew(office, chat):
    written = asyncio.Event()

    async def slowly(request):
        await written.wait()
        return "At last."

    await office.open(slowly)
    thread = await office.ada.ask("Ask")
    chat.delete(await office.sees(thread, button="Stop"))
    written.set()
    await office.sees(thread, "At last")


async def test_an_answer_that_is_refused_still_has_its_closing_line(office, chat):
    chat.fault("refuse", "Rude words")
    await office.open("Rude words.")
    assert "could not be posted" in (await office.ending(await office.ada.ask("Ask"))).text


async def test_a_deleted_conversation_leaves_nothing_behind_and_its_buttons_say_so(office, chat):
    await office.open(python("print(1)"), for_ever)
    card = await office.card(await office.ada.ask("A private matter"))
    records = internals(office.crew).records
    [follower] = await records.of_kind(f"{chat.name}.follower")
    await office.crew.delete(follower.name)
    await office.ada.click(card, "Approve")
    await office.told(office.ada, "has been deleted")
    left = [each.value for kind in await records.kinds() for each in await records.of_kind(kind)]
    assert not any("private matter" in value or follower.name in value for value in left)


@pytest.mark.every_transport
async def test_a_kill_between_posting_and_recording_and_a_click_after_it(office, chat):
    has_struck = chat.fault("hold", "wants to run")
    process = await office.spawn()
    thread = await office.ada.ask("Square 12")
    await office.until(has_struck)
    card = await office.card(thread)
    await office.kill(process)
    await office.open(square_it)
    await office.ada.click(card, "Approve")
    await office.ending(thread)
    text = office.text(thread)
    assert (
        text.count("wants to run") == text.count("Approved by Ada") == text.count("result 144") == 1
    )


@pytest.mark.every_transport
async def test_two_replicas_on_redis_post_everything_once_and_one_takes_over(
    office, chat, redis_server
):
    first = await office.spawn(redis_url=redis_server.url)
    await office.open(*[square_it] * 4, redis_url=redis_server.url)
    threads = {number: await office.ada.ask(f"Square {number}") for number in (2, 3)}
    await chat.deliver_again()
    cards = {number: await office.card(thread) for number, thread in threads.items()}
    await office.ada.click(cards[2], "Approve")
    await office.ending(threads[2])
    await office.kill(first)
    await office.ada.click(cards[3], "Approve")
    for number, thread in threads.items():
        await office.ending(thread)
        text = office.text(thread)
        assert text.count("wants to run") == text.count(f"result {number**2}") == 1


async def test_thirty_busy_threads_stay_inside_the_rate_limits_and_get_their_results(office, chat):
    def wordy(request):
        return "Let me think. " * 10 + f"\n{square_it(request)}"

    office.add_team("bold", approval="never")
    channels = [chat.channel, chat.add_channel(), chat.add_channel()]
    await office.open(model=ScriptedModel(*[wordy] * 60, seconds_per_word=0.04))
    threads = [
        await office.ada.ask(f"bold: Square {n}", channel=channels[n % 3]) for n in range(30)
    ]
    for number, thread in enumerate(threads):
        await office.ending(thread)
        assert office.text(thread).count(f"result {number**2}\n") == 1
        assert await office.sees(thread, ENDED) == chat.seen(thread)[-1]
    assert chat.throttled <= chat.calls // 50
