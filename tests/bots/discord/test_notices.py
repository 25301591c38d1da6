"""Which approvers Discord lets the bot tell."""

from tests.support.discord.world import Kind
from tests.support.threads import python
from threadcrew_bots.discord import people


def was_told(person):
    return [message.content for message in person.direct.messages]


async def test_a_roles_members_are_told_if_they_can_read_it(server, office, ada, monkeypatch):
    monkeypatch.setattr(people, "_PAGE", 2)
    server.server_members, leads = True, server.add_role("Leads")
    shut, outside, cy = (server.add_person(name, leads) for name in ("Shut", "Outside", "Cy"))
    shut.user.takes_direct_messages = False
    room = server.add_channel("board", Kind.TEXT, hidden_from=[outside.user])
    office.add_team("ops", approvers={"groups": [f"discord:{leads.id}"]})
    await office.open(python("print(1)"), python("print(2)"))
    asked = ada.say(room, f"{server.bot.mention} ops: Count")
    await server.sees("waits for your approval", cy.direct)
    await office.notices_sent()
    link = f"<https://discord.com/channels/{server.guild.id}/{asked.id}>"
    assert was_told(cy) == [f"Ada's request to `ops` waits for your approval: {link}"]
    assert was_told(outside) == was_told(shut) == office.bob.told == []

    thread = server.add_channel("aside", Kind.THREAD, parent=room, owner=ada.user, is_private=True)
    thread.members = [ada.user, shut.user]
    shut.user.takes_direct_messages = True
    ada.say(thread, f"{server.bot.mention} ops: Count again")
    await server.sees("waits for your approval", shut.direct)
    await office.notices_sent()
    assert len(was_told(cy)) == 1


async def test_without_the_intent_people_are_told_and_the_log_names_it(server, office, ada, caplog):
    leads = server.add_role("Leads")
    cy = server.add_person("Cy", leads)
    office.add_team("ops", approvers={"people": [office.bob.id], "groups": [f"discord:{leads.id}"]})
    await office.open(python("print(1)"), python("print(2)"), discord_direct_messages=True)
    ada.say(ada.direct, "ops: In private")
    await server.sees("Approve", ada.direct)
    asked = ada.say(server.general, f"{server.bot.mention} ops: In public")
    await office.told(office.bob, str(asked.id))
    await office.notices_sent()
    assert len(office.bob.told) == 1 and was_told(cy) == []
    assert "Server Members intent" in caplog.text
