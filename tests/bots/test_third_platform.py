"""The example that docs/platforms.md walks through."""

import asyncio

from examples import line_chat
from tests.support.threads import python
from threadcrew.testing import ScriptedModel
from threadcrew.waiting import cancel_all


async def test_a_task_is_approved_and_answered_over_a_bare_socket(threads, monkeypatch, capsys):
    monkeypatch.setenv("LINE_CHAT_PORT", "0")
    crew = await threads.crew(ScriptedModel(python("print(6 * 7)"), "It is 42."), role="serve")
    serving = asyncio.create_task(line_chat.serve(crew))
    while not (printed := capsys.readouterr().out):
        await asyncio.sleep(0.01)
    reader, writer = await asyncio.open_connection("127.0.0.1", int(printed.split()[-1]))
    writer.write(b"Multiply\n")
    assert b"print(6 * 7)" in await reader.readuntil(b"[Approve]")
    writer.write(b"Approve\n")
    rest = (await reader.readuntil(b"Completed")).decode()
    assert "Approved by You" in rest and "```\n42\n```" in rest and "It is 42." in rest
    writer.close()
    await cancel_all([serving])
