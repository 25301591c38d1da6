"""The main flow on SimCord, a stand-in for Discord that others wrote."""

import asyncio

import pytest
import simcord

from tests.support.threads import python
from threadcrew import Crew, Settings
from threadcrew.testing import ScriptedModel
from threadcrew.waiting import cancel_all
from threadcrew_bots.discord.client import new_client
from threadcrew_bots.discord.connection import Connection

WRITES_A_FILE = "open('rows.txt', 'w').write(str(len(open('data.csv').readlines())))"


@pytest.fixture
def shared_sandbox():
    """SimCord moves the whole process's clock, which a sandbox on another loop takes for a hang."""


async def until(find):
    async with asyncio.timeout(60):
        while not (found := find()):
            await asyncio.sleep(0.02)
    return found


def labels(message):
    return [button.label for row in message.components for button in row.children]


async def waiting_card(thread):
    return await until(lambda: next((m for m in thread.history() if "Approve" in labels(m)), None))


async def sees(thread, text):
    return await until(lambda: next((m for m in thread.history() if text in m.content), None))


async def test_command_approve_fail_edit_result_and_follow_up(server, sandbox_settings):
    model = ScriptedModel(python("1 / 0"), python("print('wrong')"), "Three rows.", "Of course.")
    settings = Settings(**sandbox_settings, **server.settings, discord_servers="*")
    async with Crew(settings, model=model, role="serve") as crew:
        connection, client = Connection(crew), new_client(settings, message_content=True)
        # Begun out here, as SimCord waits for every task that the client begins.
        tasks = [
            asyncio.create_task(each.run()) for each in (connection.wire(client), connection.bot)
        ]
        try:
            async with simcord.run(client, settle_timeout=60) as env:
                await converse(env)
        finally:
            await cancel_all(tasks)
    assert not model.unused
    assert server.calls == []  # It is there only to catch what SimCord would let through.


async def converse(env):
    guild = env.create_guild()
    general = guild.create_text_channel("general")
    ada, bob = (guild.add_member(env.create_user(name)) for name in ("ada", "bob"))

    choices = await ada.autocomplete(general, "crew", "team", "cod")
    assert [choice["value"] for choice in choices] == ["coder"]
    asked = await ada.slash(general, "crew", task="Count rows", file=("data.csv", b"a\nb\nc\n"))
    assert asked.ephemeral and asked.response.content == "Got it."
    [thread] = await until(lambda: general.threads)

    card = await waiting_card(thread)
    refused = await bob.click(card, label="Approve")
    assert refused.followups[0].ephemeral and "Only ada" in refused.followups[0].content
    await ada.click(card, label="Approve")
    await sees(thread, "ZeroDivisionError")
    await sees(thread, "Approved by ada")

    await ada.submit_modal(
        await ada.click(await waiting_card(thread), label="Edit"), {"code0": WRITES_A_FILE}
    )
    await sees(thread, "Completed")
    files = {file.filename: file for message in thread.history() for file in message.attachments}
    assert await files["rows.txt"].read() == b"3"

    await ada.send(thread, "Are you sure?")
    await sees(thread, "Of course.")
    assert all(each.flags.suppress_embeds for each in thread.history() if each.author.bot)
