"""The local Discord is worth testing against only if it refuses what the real one refuses."""

import asyncio
import io
from contextlib import AsyncExitStack

import aiohttp
import discord
import pytest
import yarl

from tests.support.discord import openapi
from tests.support.discord.server import SEND
from tests.support.discord.world import Kind, May


@pytest.fixture
async def connect(server, monkeypatch):
    server.limits.per_route = 50
    gateway = yarl.URL(server.gateway_url)
    monkeypatch.setattr(discord.http.Route, "BASE", server.api_url)
    monkeypatch.setattr(discord.gateway.DiscordWebSocket, "DEFAULT_GATEWAY", gateway)

    async def connect(message_content=True):
        intents = discord.Intents(guilds=True, messages=True, message_content=message_content)
        client = discord.Client(intents=intents, guild_ready_timeout=0.02)
        await stack.enter_async_context(client)
        await client.login(server.token)
        connection = asyncio.create_task(client.connect())
        stack.callback(connection.cancel)
        await server.until(lambda: connection.done() or client.get_channel(server.general.id))
        if connection.done():
            connection.result()
        return client

    async with AsyncExitStack() as stack:
        yield connect


@pytest.fixture
async def client(connect):
    return await connect()


@pytest.fixture
def general(server, client):
    return client.get_channel(server.general.id)


async def code_of(request):
    with pytest.raises(discord.HTTPException) as refusal:
        await request
    return refusal.value.code


async def test_sizes(general):
    await general.send("x" * 2000)
    assert await code_of(general.send("x" * 2001)) == 50035
    assert await code_of(general.send("😀" * 1001)) == 50035
    assert await code_of(general.send(" ")) == 50006
    assert await code_of(general.send("x", nonce="n" * 26)) == 50035
    big = discord.File(io.BytesIO(bytes(10 * 2**20 + 1)), "big.bin")
    assert await code_of(general.send(file=big)) == 40005
    message = await general.send("root")
    assert await code_of(message.create_thread(name="x" * 101)) == 50035
    assert await code_of(message.create_thread(name="<>")) == 50035


@pytest.mark.skipif(not openapi.FILE.exists(), reason="TEST_SPECS_DIR has no OpenAPI file.")
async def test_the_openapi_file_is_applied(server, client):
    route = discord.http.Route("POST", f"/channels/{server.general.id}/messages")
    assert await code_of(client.http.request(route, json={"content": "x", "tts": "no"})) == 50035
    assert "OpenAPI" in server.mistakes[0]


async def test_permissions_and_kinds_of_channel(server, client, general):
    thread = await (await general.send("root")).create_thread(name="thread")
    server.deny(server.general, May.SEND_IN_THREADS | May.ATTACH_FILES)
    await general.send("still allowed")
    assert await code_of(thread.send("x")) == 50013
    assert await code_of(general.send(file=discord.File(io.BytesIO(b"x"), "x"))) == 50013
    server.deny(server.general, May.VIEW_CHANNEL)
    assert await code_of(general.send("x")) == 50001
    forum = server.add_channel("help", Kind.FORUM, requires_tag=True)
    assert await code_of(client.get_partial_messageable(forum.id).send("x")) == 40058
    forum = await client.fetch_channel(forum.id)
    assert await code_of(forum.create_thread(name="x", content="x")) == 40067


async def test_archived_and_locked_threads(server, general):
    root = await general.send("root")
    thread = await root.create_thread(name="thread")
    assert await code_of(root.create_thread(name="again")) == 160004
    message = await thread.send("one")
    [kept] = server.threads()
    server.archive(kept)
    assert await code_of(message.edit(content="two")) == 50083
    await thread.send("this reopens it")
    await message.edit(content="two")
    server.archive(kept, locked=True)
    assert await code_of(thread.send("x")) == 160005


async def test_a_nonce_holds_for_a_few_minutes_even_if_the_reply_is_lost(server, general):
    server.lose_reply(SEND)
    with pytest.raises(aiohttp.ClientError):
        await general.send("once", nonce="n")
    await general.send("once", nonce="n")
    assert len(server.general.messages) == 1
    server.clock.skip(600)
    await general.send("once", nonce="n")
    assert len(server.general.messages) == 2


async def test_pings_and_previews_are_noticed_on_sends_and_edits(server, general):
    quiet = discord.AllowedMentions.none()
    text = "@everyone https://example.com/a"
    message = await general.send(text, allowed_mentions=quiet, suppress_embeds=True)
    assert (server.pings, server.previews) == ([], [])
    await message.edit(content=text)
    assert (server.pings, server.previews) == (["@everyone"], ["https://example.com/a"])


async def test_the_headers_keep_the_library_inside_a_bucket(server, client):
    server.limits.per_route, server.limits.route_seconds = 2, 0.1
    for number in range(5):
        await client.get_channel(server.general.id).send(str(number))
    assert server.limits.exceeded == []
    server.limits.route_seconds = 600
    url = f"{server.api_url}/channels/{server.general.id}"
    async with aiohttp.ClientSession(headers={"Authorization": f"Bot {server.token}"}) as session:
        assert [(await session.get(url)).status for _ in range(3)] == [200, 200, 429]


async def test_content_needs_the_intent_and_the_intent_needs_the_switch(server, connect):
    server.message_content = False
    with pytest.raises(discord.PrivilegedIntentsRequired):
        await connect()
    client, ada = await connect(message_content=False), server.add_person("Ada")
    ada.say(server.general, "unseen", files={"a.txt": b"a"})
    ada.say(server.general, f"{server.bot.mention} seen")
    await server.until(lambda: len(client.cached_messages) == 2)
    unseen, seen = client.cached_messages
    assert (unseen.content, unseen.attachments) == ("", [])
    assert seen.content.endswith("seen")


async def test_a_resumed_session_gets_what_it_missed(server, client):
    server.gateway.ask_to_reconnect()
    server.add_person("Ada").say(server.general, "meanwhile")
    await server.until(lambda: client.cached_messages)
    assert (server.gateway.resumes, len(server.gateway.identifies)) == (1, 1)


async def test_an_attachments_address_expires(server, client, general):
    server.add_person("Ada").say(server.general, files={"a.txt": b"data"})
    [message] = await server.until(lambda: list(client.cached_messages))
    server.clock.skip(2 * 86400)
    with pytest.raises(discord.NotFound):
        await message.attachments[0].read()
    assert await (await general.fetch_message(message.id)).attachments[0].read() == b"data"


async def test_an_interaction_has_three_seconds_and_then_fifteen_minutes(server, client, general):
    view = discord.ui.View().add_item(discord.ui.Button(label="Go", custom_id="go"))
    await general.send("card", view=view)
    ada = server.add_person("Ada")

    async def click():
        arriving = client.wait_for("interaction")
        ada.click(server.general.messages[0], "Go")
        return await arriving

    server.interactions.first_response_seconds = 3
    late = await click()
    server.clock.skip(3.1)
    assert await code_of(late.response.defer()) == 10062
    server.interactions.first_response_seconds = 60
    prompt = await click()
    await prompt.response.defer()
    await prompt.followup.send("in time", ephemeral=True)
    server.clock.skip(15 * 60)
    assert await code_of(prompt.followup.send("too late")) == 50027
