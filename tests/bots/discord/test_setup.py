"""`threadcrew discord invite`, and what `doctor` says."""

import asyncio
from urllib.parse import parse_qs, urlsplit

import pytest
from typer.testing import CliRunner

from tests.support.discord.world import EVERYTHING, May
from threadcrew import Settings
from threadcrew.errors import SetupError
from threadcrew.store.choose import opened_store
from threadcrew_bots.discord import commands, trial


async def test_the_invitation_asks_for_just_enough(server, office, ada, monkeypatch):
    for name, value in server.settings.items():
        monkeypatch.setenv(f"THREADCREW_{name.upper()}", value)
    printed = await asyncio.to_thread(CliRunner().invoke, commands, ["invite"])
    query = parse_qs(urlsplit(printed.output.strip()).query)
    assert query["client_id"] == [str(server.bot.id)]
    assert query["scope"] == ["bot applications.commands"]
    assert int(query["permissions"][0]) == EVERYTHING & ~(May.ADD_REACTIONS | May.EMBED_LINKS)

    server.guild.bot_role.permissions = int(query["permissions"][0])
    await office.open("Hello.")
    ada.command(server.general, "crew", task="greet me")
    assert (await server.sees("Completed")).channel.parent is server.general


def test_the_invitation_needs_a_token_or_the_id():
    runner = CliRunner()
    assert "client_id=123&" in runner.invoke(commands, ["invite", "--application-id=123"]).output
    assert "DISCORD_TOKEN" in str(runner.invoke(commands, ["invite"]).exception)


async def test_doctor_names_the_server_and_leaves_the_gateway_alone(server):
    assert await trial(Settings()) is None
    assert (
        await trial(Settings(**server.settings)) == f"Threadcrew works in Acme ({server.guild.id})."
    )
    assert server.gateway.identifies == []
    async with opened_store(Settings(**server.settings)) as store:
        assert await store.records.kinds() == []  # A write would stamp an older release's store.


@pytest.mark.parametrize(
    ("spoil", "fix"),
    [
        (lambda server: setattr(server, "token", "another"), "Reset Token"),
        (lambda server: setattr(server, "is_down", True), "did not answer at http://127.0.0.1"),
        (lambda server: setattr(server, "interactions_endpoint", "https://a.example"), "clear"),
        (lambda server: server.world.guilds.clear(), "no server.*oauth2/authorize"),
        (lambda server: server.add_guild("Other"), "Acme.*Other.*THREADCREW_DISCORD_SERVERS"),
        (
            lambda server: setattr(
                server.guild.bot_role, "permissions", EVERYTHING ^ May.ATTACH_FILES
            ),
            "In Acme the bot lacks Attach Files",
        ),
    ],
)
async def test_doctor_names_the_fix(server, spoil, fix):
    settings = Settings(**server.settings)
    spoil(server)
    with pytest.raises(SetupError, match=fix):
        await trial(settings)


async def test_doctor_warns(server):
    server.message_content, server.is_public = False, True
    open_to_all = (await trial(Settings(**server.settings, discord_servers="*"))).finding
    assert "Message Content Intent" in open_to_all and "spend your budget" in open_to_all
    server.add_guild("Elsewhere")
    listed = (
        await trial(Settings(**server.settings, discord_servers=[server.guild.id, 5]))
    ).finding
    assert "refuses to work in Elsewhere" in listed and "added to the server 5" in listed
