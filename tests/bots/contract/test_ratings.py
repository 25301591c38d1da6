"""Thumbs under an answer."""

from tests.scale.gates import Gate, eventually
from threadcrew.crew.crew import internals


async def test_thumbs_are_stored_in_private_and_leave_the_thread_as_it_is(office, chat):
    office.add_team("talk", "ConversationAgent", allowed={"people": [office.ada.id]})
    await office.open("It is 7.", later := Gate("It is 8."))
    thread = await office.ada.ask("talk: How many?")
    first = await office.ending(thread)
    assert first.buttons == ("👍", "👎") and "It is 7." in first.text
    store = internals(office.crew).store
    [id] = await store.ids("", 1)

    await office.bob.click(first, "👍")
    await office.told(office.bob, "not open to you")
    await office.ada.click(first, "👍")
    await office.told(office.ada, "rating is saved")
    await office.ada.ask("And now?", thread=thread)
    await later.reached.wait()
    assert await office.ada.click(first, "👎") == [""]
    later.open()
    await office.ending(thread, times=2)
    await office.ada.submit("Count the <b>spares</b>")
    await office.told(office.ada, "reply in the thread")

    ratings = [it for it in await store.read(id) if it.type == "run_rated"]
    assert [(it.run, it.rating, it.comment) for it in ratings] == [
        (1, "good", ""),
        (1, "bad", ""),
        (1, "bad", "Count the <b>spares</b>"),
    ]

    async def is_at_rest():
        return not (await store.records.get(f"{chat.name}.follower", id)).due_at

    await eventually(is_at_rest)
    await office.notices_sent()
    assert [it.buttons for it in chat.seen(thread)] == [("👍", "👎")] * 2
    assert "spares" not in office.text(thread)
