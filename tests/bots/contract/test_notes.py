"""Notes in a channel."""

from threadcrew.crew.crew import internals

PAYER = "A payer has paid in the last 45 days."


async def test_a_note_is_approved_listed_given_to_the_next_thread_and_forgotten(office, chat):
    await office.open("Forty-five days.")
    thread = await office.ada.ask(f"Remember that {PAYER}")
    card = await office.card(thread, "Remember this")
    assert PAYER in card.text and "in this channel" in card.text
    await office.ada.click(card, "Approve")
    await office.sees(thread, "Noted as")
    assert "What was done" not in office.text(thread)
    [note] = await internals(office.crew).notes.all()
    assert note.scope.startswith("channel:")
    await office.bob.command("notes")
    await office.told(office.bob, f"{note.id}.*45 days.*Ada, 20")

    thread = await office.bob.ask("What is a payer?")
    await office.ada.click(await office.sees(thread, "1 note"), "Show notes")
    await office.told(office.ada, f"{note.id}.*45 days")
    assert PAYER in office.prompt()
    await office.bob.say(f"forget note {note.id}", thread=thread)
    await office.bob.click(await office.card(thread, "Forget a note"), "Approve")
    await office.sees(thread, "is forgotten")
    assert await internals(office.crew).notes.all() == []
