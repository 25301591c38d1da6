"""What the console is told of who can read a conversation, and of who is who."""

from tests.support.threads import python
from threadcrew.crew.crew import internals


async def privacy(office):
    page = await internals(office.crew).catalogue.conversations()
    return {it.title: it.is_private for it in page.conversations}


def closed_channel(chat, platform):
    if platform != "discord":
        return f"slack:{chat._workspace.add_channel('group').id}"
    return f"discord:{chat.discord.add_channel('board', is_private=True).id}"


async def test_only_a_channel_that_everyone_can_read_is_public(office, chat, platform):
    closed = closed_channel(chat, platform)
    await office.open("Hello.", "Hello.")
    await office.ending(await office.ada.ask("In the open"))
    await office.ada.ask("Behind doors", channel=closed)
    await office.until(lambda: len(office.model.requests) == 2)
    assert await privacy(office) == {"In the open": False, "Behind doors": True}


async def test_an_approver_named_by_address_decides_in_chat(office):
    office.add_team("guarded", approvers={"people": ["console:bob@corp.example"]})
    await office.open(python("print(1)"), "Done.", people={"Bob@corp.example": [office.bob.id]})
    card = await office.card(thread := await office.ada.ask("guarded: Run it"))
    await office.ada.click(card, "Approve")
    await office.told(office.ada, "Only this team's approvers")
    await office.bob.click(card, "Approve")
    await office.sees(thread, "Approved by Bob")
