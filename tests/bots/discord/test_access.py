"""Which servers, channels and people the bot works for."""

import pytest

from tests.bots.owners import assert_a_tick_needs_the_group
from tests.support.discord.world import Kind
from tests.support.threads import python
from threadcrew import Person, Settings
from threadcrew.crew.crew import internals
from threadcrew.errors import SetupError


def strangers_server(server):
    eve = server.add_person("Eve", is_member=False)
    return eve, server.add_channel("lair", guild=server.add_guild("Elsewhere", owner=eve))


async def test_a_stranger_who_adds_the_bot_gets_nothing(server, office, ada):
    await office.open("Hello.", discord_direct_messages=True)
    eve, lair = strangers_server(server)
    for _ in range(3):
        eve.say(lair, f"{server.bot.mention} mine some coins")
    asked = eve.command(lair, "crew", task="mine some coins")
    typing = eve.autocomplete(lair, "crew", team="")
    eve.say(eve.direct, "mine some coins")
    await server.until(lambda: str(lair.guild.id) in asked.told and typing.choices == [])
    await server.sees("only for members", eve.direct)
    assert len([each for each in lair.messages if each.author is server.bot]) == 1

    await office.close()
    del server.world.guilds[server.guild.id]  # The stranger's is now its only server.
    await office.open("Hello.")
    again = eve.command(lair, "crew", task="mine some coins")
    await server.until(lambda: "not set up" in again.told)
    assert office.model.requests == []


async def test_in_several_servers_from_the_start_it_needs_a_list(server, office, ada):
    eve, lair = strangers_server(server)
    await office.open()
    ada.say(server.general, f"{server.bot.mention} hello")
    await server.sees(f"add its ID, {server.guild.id}")
    await office.close()

    await office.open("Hello.", discord_servers="*", discord_refused_servers=[lair.guild.id])
    ada.say(server.general, f"{server.bot.mention} hello")
    eve.say(lair, f"{server.bot.mention} hello")
    await server.sees("Hello.")
    await server.sees("not set up", lair)


async def test_channels_go_by_their_category_and_threads_by_their_channel(server, office, ada):
    work = server.add_channel("work", Kind.CATEGORY)
    data, payroll = (server.add_channel(name, category=work) for name in ("data", "payroll"))
    await office.open("Hello.", discord_channels=[work.id], discord_refused_channels=[payroll.id])
    threads = [ada.start_thread(ada.say(each, "hm")) for each in (server.general, payroll, data)]
    for thread in threads:
        ada.say(thread, f"{server.bot.mention} hello")
    await server.sees("do not work in this channel", threads[0])
    await server.sees("do not work in this channel", threads[1])
    await server.sees("Hello.", threads[2])


async def test_roles_are_allowed_and_refused_in_direct_messages_too(server, office, ada):
    staff, muted = server.add_role("Staff"), server.add_role("Muted")
    bob, cy = server.add_person("Bob", staff, muted), server.add_person("Cy", staff)
    rules = {"discord_roles": [staff.id], "discord_refused_roles": [muted.id]}
    await office.open("Hello.", discord_direct_messages=True, **rules)
    admin = Person(id="admin", name="Admin")
    await internals(office.crew).notes.add(f"person:discord:{cy.id}", "Metric", by=admin)
    ada.say(server.general, f"{server.bot.mention} hello")
    bob.say(bob.direct, "hello")
    cy.say(cy.direct, "hello")
    await server.sees("Your roles", server.general)
    await server.sees("Your roles", bob.direct)
    await server.sees("Hello.", cy.direct)
    assert "- Metric" in office.prompt()  # Here a person has their own notes.


async def test_direct_messages_are_off_by_default(server, office, ada):
    await office.open()
    ada.say(ada.direct, "hello")
    await server.sees("no direct messages", ada.direct)
    assert [each["contexts"] for each in server.commands] == [[0], [0]]


async def test_a_role_can_be_the_approvers(server, office, ada):
    leads = server.add_role("Leads")
    office.add_team("guarded", approvers={"groups": [f"discord:{leads.id}"]})
    await office.open(python("print(6 * 7)"), "It is 42.")
    ada.command(server.general, "crew", task="multiply", team="guarded")
    card = await server.sees("Approve")
    for label in ("Approve", "Edit"):
        click = ada.click(card, label)
        await server.until(lambda click=click: "approvers" in click.told)
    server.add_person("Lee", leads).click(card, "Approve")
    await server.sees("Completed")
    assert "Lee" in card.content and card.buttons == []


async def test_a_schedule_stops_when_its_owner_loses_the_teams_role(
    server, office, ada, monkeypatch
):
    leads, roles = server.add_role("Leads"), server.guild.members[ada.user]
    roles.append(leads)
    office.add_team("ops", allowed={"groups": [f"discord:{leads.id}"]})
    await assert_a_tick_needs_the_group(office, roles.clear, monkeypatch)


def test_a_name_in_place_of_an_id_is_an_error():
    assert Settings(discord_roles="discord:12, 34").discord_roles == ("12", "34")
    with pytest.raises(SetupError, match=r"'mods' is not an ID.*Developer Mode"):
        Settings(discord_refused_roles="mods")
