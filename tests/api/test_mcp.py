"""The teams as tools, through the MCP SDK's own client."""

import asyncio
import os
import sys
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

from tests.api.asking import SIGN_OFF, failure
from tests.support import sales
from tests.support.providers import OpenAIServer
from tests.web.harness import PAUSE, bearer, python
from threadcrew.mcp_server import mcp_server, server, tools
from threadcrew.teams.people import Person
from threadcrew.teams.team import Team

CALLER = Person(id="mcp", name="MCP client")
TASK = {"task": "Multiply"}
both_protocols = pytest.mark.parametrize("mode", ["auto", "legacy"])


@asynccontextmanager
async def over_http(site, key, **options):
    async with httpx2.AsyncClient(headers=bearer(key.token), trust_env=False, timeout=60) as http:
        transport = streamable_http_client(f"{site.url}/mcp", http_client=http)
        async with Client(transport, **options) as client:
            yield client


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


class Human:
    """Fills in the forms that the client is sent."""

    def __init__(self, *answers):
        self.answers, self.shown = list(answers), []

    async def __call__(self, context, params):
        self.shown.append(params.message)
        answer = self.answers.pop(0)
        if isinstance(answer, str):
            return types.ElicitResult(action=answer)
        return types.ElicitResult(action="accept", content=answer)


@both_protocols
async def test_a_model_cannot_approve_its_own_request_but_a_person_can(launch, mode):
    code = python("n = int(open('n.txt').read()) * 7\nprint(n)\nopen('out.txt', 'w').write(str(n))")
    site = await launch(code, "It is 42.")
    key, human = await site.key("agent", "ask", "approve"), Human()
    async with over_http(site, key, mode=mode, elicitation_callback=human) as client:
        names = {tool.name for tool in (await client.list_tools()).tools}
        others = {name for name in names if not name.startswith("ask_")}
        assert others == {"get_result", "reply", "stop", "read_file"}

        told = await call(client, "ask_coder", **TASK, files=[{"name": "n.txt", "text": "6"}])
        assert told["status"] == "waiting" and "A person has to approve code" in told["note"]
        about = {"conversation": told["conversation"]}
        assert (await call(client, "reply", **about, text="approve"))["status"] == "waiting"
        assert (await client.call_tool("get_result", about | {"decision": "approve"})).is_error
        assert (await client.call_tool("approve", about)).is_error

        waiting = asyncio.create_task(call(client, "get_result", **about))
        await site.admin.approve(f"/conversations/{told['conversation']}")
        done = await waiting
        assert (done["status"], done["output"]) == ("completed", "42\n") and "out.txt" in done[
            "files"
        ]
        read = await client.call_tool("read_file", about | {"path": "out.txt"})
        assert read.content[0].text == "42" and human.shown == []


async def test_a_key_sees_only_its_own_teams_and_conversations(launch):
    site = await launch("Hello.")
    assert failure(await site.http.post("/mcp", json={})) == (401, "unauthenticated")
    reader = bearer((await site.key("audit", "read")).token)
    assert failure(await site.http.post("/mcp", json={}, headers=reader)) == (403, "not_allowed")

    others = (await site.admin.start()).rpartition("/")[2]
    async with over_http(site, await site.key(teams=["talker"])) as client:
        names = [tool.name for tool in (await client.list_tools()).tools]
        assert [name for name in names if name.startswith("ask_")] == ["ask_talker"]
        assert (await client.list_tools()).tools[0].description.endswith("the team talker.")
        for tool, arguments, words in [
            ("ask_coder", TASK, "no tool"),
            ("ask_talker", {}, "task is missing"),
            ("ask_talker", {"task": " "}, "empty"),
            ("get_result", {"conversation": others}, "no such conversation"),
        ]:
            refused = await client.call_tool(tool, arguments)
            assert refused.is_error and words in refused.content[0].text


async def test_a_slow_task_outlives_its_call_and_can_be_stopped(launch, monkeypatch):
    monkeypatch.setattr(server, "WAIT_SECONDS", 0.05)
    site = await launch(f"Thinking{PAUSE}")
    async with Client(mcp_server(site.crew, CALLER)) as client:
        told = await call(client, "ask_coder", **TASK)
        assert told["status"] == "working" and "get_result" in told["note"]
        assert (await call(client, "stop", conversation=told["conversation"]))[
            "status"
        ] == "stopped"


@both_protocols
async def test_the_clients_user_sees_the_code_and_decides(launch, mode):
    site = await launch(python("print('first')"), python("print('second\u202e')"), "Done.")
    human = Human("cancel", {"decision": "deny", "comment": "Say second"}, {"decision": "approve"})
    offered = mcp_server(site.crew, CALLER, ask_user=True)
    async with Client(offered, mode=mode, elicitation_callback=human) as client:
        told = await call(client, "ask_coder", **TASK)
        assert told["status"] == "waiting"
        done = await call(client, "get_result", conversation=told["conversation"])

    assert done["output"].startswith("second")
    assert "print('first')" in human.shown[0] and "no network" in human.shown[0]
    assert "second\\u202e" in human.shown[2]
    events = await site.crew.events(told["conversation"])
    assert {it.by for it in events if it.type == "approval_settled"} == {"MCP client's user"}


@pytest.mark.parametrize("answer", ["decline", {}, {"decision": "yes"}])
async def test_nothing_but_a_plain_approval_approves(launch, answer):
    site = await launch(python("print(1)"))
    offered = mcp_server(site.crew, CALLER, ask_user=True)
    async with Client(offered, elicitation_callback=Human(answer)) as client:
        assert (await call(client, "ask_coder", **TASK))["status"] == "stopped"


async def test_the_user_signs_off_and_is_bound_by_the_teams_rules(launch):
    teams = {"drafts": SIGN_OFF, "strict": {"approvers": {"not_requester": True}}}
    site = await launch("A fine draft.", python("print(1)"), teams=teams)
    human = Human({"decision": "accept"})
    offered = mcp_server(site.crew, CALLER, ask_user=True)
    async with Client(offered, elicitation_callback=human) as client:
        assert (await call(client, "ask_drafts", **TASK))["status"] == "completed"
        assert (await call(client, "ask_strict", **TASK))["status"] == "waiting"
    assert len(human.shown) == 1 and "A fine draft." in human.shown[0]


def test_every_team_gets_a_tool_name_of_its_own_that_providers_accept():
    names = ["José", "Josè", "Data Analyst", "data_analyst", "x" * 60]
    teams = [Team.model_construct(name=name) for name in names]
    by_tool = tools.teams_by_tool(teams)
    assert len(by_tool) == len(names)
    assert all(it.isascii() and it.isidentifier() and len(it) < 50 for it in by_tool)


async def test_the_command_serves_on_standard_input_and_output(sandbox_settings):
    with OpenAIServer("print(6 * 7)") as model:
        settings = {f"THREADCREW_{name.upper()}": str(v) for name, v in sandbox_settings.items()}
        command = StdioServerParameters(
            command=sys.executable,
            args=[
                "-c",
                "from threadcrew.cli import main; main()",
                "mcp",
                "--team=coder",
                "--ask-user",
            ],
            env={**os.environ, **settings, **model.environment},
        )
        async with Client(command, elicitation_callback=Human({"decision": "approve"})) as client:
            assert len((await client.list_tools()).tools) == 5
            told = await call(client, "ask_coder", **TASK)
            while told["status"] in ("working", "waiting"):
                told = await call(client, "get_result", conversation=told["conversation"])
    assert (told["status"], told["output"]) == ("completed", "42\n")


async def test_a_run_of_steps_offers_its_choices_and_reports_what_it_delivered(launch):
    site = await launch(*sales.replies(), actions=True)
    human = Human(*[{"decision": "approve"}] * 3)
    files = [{"name": name, "text": text.decode()} for name, text in sales.FILES.items()]
    offered = mcp_server(site.crew, CALLER, ask_user=True)
    async with Client(offered, elicitation_callback=human) as client:
        told = await call(client, "ask_coder", task=sales.TASK, files=files)
        assert told["choices"] == sales.CHOICES
        done = await call(client, "reply", conversation=told["conversation"], text="Pounds")
    assert done["files"] == ["chart.png", "report.py"] and done["note"].endswith("shows: 37%")
    for shown in ("Step 1: Try the fix", "Changes to report.py", "import csv"):
        assert shown in human.shown[0]
