"""Real MCP servers, over both transports."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path

import pytest
import pytest_asyncio

from threadcrew.errors import InvalidInput, SetupError
from threadcrew.settings import Settings
from threadcrew.tools.toolbox import Toolbox

SCRIPT = str(Path(__file__).parents[1] / "support" / "mcp_server.py")
TOKEN = "service-token-0123456789"
STDIO = {"command": sys.executable, "args": [SCRIPT], "env": {"SERVICE_TOKEN": TOKEN}}

# A server takes a second or two to start, so tests that leave it whole share one.
pytestmark = pytest.mark.asyncio(loop_scope="module")


class HttpServer:
    port = 0

    def start(self):
        self.process = subprocess.Popen(
            [sys.executable, SCRIPT, str(self.port)],
            env={"SERVICE_TOKEN": TOKEN},
            stdout=subprocess.PIPE,
        )
        self.port = int(self.process.stdout.readline())

    def stop(self):
        self.process.kill()
        self.process.communicate()

    @property
    def settings(self):
        url = f"http://127.0.0.1:{self.port}/mcp"
        return {"url": url, "headers": {"Authorization": f"Bearer {TOKEN}"}}


def toolbox_for(server, **changes):
    return Toolbox(Settings(mcp_servers={"kit": {**server, **changes}}), [])


async def one(toolbox, name):
    [found] = (await toolbox.resolve([f"kit.{name}"])).values()
    return found


async def call(toolbox, name, arguments="{}"):
    return await (await one(toolbox, name)).call(arguments)


@pytest.fixture(scope="module")
def http():
    server = HttpServer()
    server.start()
    yield server
    server.stop()


@pytest_asyncio.fixture(scope="module", loop_scope="module", params=["stdio", "http"])
async def kit(request, http):
    toolbox = toolbox_for(STDIO if request.param == "stdio" else http.settings)
    yield toolbox
    await toolbox.close()


@pytest_asyncio.fixture(loop_scope="module")
async def opened():
    async with AsyncExitStack() as stack:

        def opened(server, **changes):
            toolbox = toolbox_for(server, **changes)
            stack.push_async_callback(toolbox.close)
            return toolbox

        yield opened


async def test_a_servers_name_stands_for_all_its_tools(kit):
    tools = await kit.resolve(["kit", "kit.add"])

    assert len(tools) == 8
    assert all(name == each.spec.name and "." not in name for name, each in tools.items())
    assert tools["kit__add"].spec.description == "Add two numbers."


async def test_a_call_is_validated_and_then_made(kit):
    add = await one(kit, "add")
    with pytest.raises(InvalidInput, match="a: 'one' is not of type 'integer'"):
        add.validate('{"a": "one", "b": 2}')

    shown = add.validate('{"b":2,"a":1}')
    results = await asyncio.gather(add.call(shown), add.call(shown))

    assert shown == '{"a": 1, "b": 2}'
    assert [(result.text, result.failed) for result in results] == [("3", False)] * 2


async def test_an_unknown_tool_gets_the_nearest_word(kit):
    with pytest.raises(SetupError, match=r"Did you mean 'kit\.add'"):
        await kit.resolve(["kit.ad"])


async def test_a_servers_own_hint_does_not_make_a_tool_safe(kit):
    assert not (await one(kit, "add")).safe


async def test_the_operator_marks_tools_safe(http, opened):
    some = await opened(http.settings, safe=["add"]).resolve(["kit"])
    every = await opened(http.settings, safe=True).resolve(["kit"])

    assert [name for name, each in some.items() if each.safe] == ["kit__add"]
    assert all(each.safe for each in every.values())
    with pytest.raises(SetupError, match="Did you mean 'add'"):
        await opened(http.settings, safe=["adds"]).resolve(["kit"])


async def test_an_error_is_a_failed_result_without_the_secret(kit):
    result = await call(kit, "refuse")
    assert result.failed
    assert "The token [redacted] has expired." in result.text


async def test_an_image_becomes_a_file(kit):
    result = await call(kit, "picture")
    [(path, content)] = result.files.items()
    assert path.endswith("-picture.png")
    assert path in result.text
    assert content == b"\x89PNG pixels"


async def test_resources_become_files_that_replace_no_others(kit):
    result = await call(kit, "documents")
    assert all(path.startswith("tool-results/") for path in result.files)
    assert list(result.files.values()) == [b"token = '[redacted]'", b"\0\1"]
    assert TOKEN not in result.text


async def test_a_call_that_hangs_times_out_and_the_server_goes_on(kit):
    result = await replace(await one(kit, "hang"), timeout=0.3).call("{}")

    assert result.failed
    assert "did not finish" in result.text
    assert (await call(kit, "add", '{"a": 1, "b": 1}')).text == "2"


async def test_a_stdio_server_gets_only_its_own_variables_and_ends_on_close(opened, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-for-tools")
    monkeypatch.setenv("KIT_TOKEN", TOKEN)
    toolbox = opened(STDIO, env={"SERVICE_TOKEN": "${KIT_TOKEN}"})

    seen = (await call(toolbox, "environment")).text
    ask_pid = await one(toolbox, "host.pid")
    pid = int((await ask_pid.call("{}")).text)
    await toolbox.close()

    assert "was closed" in (await ask_pid.call("{}")).text
    assert "'SERVICE_TOKEN': '[redacted]'" in seen
    assert "OPENAI_API_KEY" not in seen
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


async def test_a_stdio_server_is_restarted_but_a_call_is_never_repeated(opened, tmp_path):
    toolbox, tally = opened(STDIO), tmp_path / "tally"
    pid, crash = await one(toolbox, "host.pid"), await one(toolbox, "crash")
    os.kill(int((await pid.call("{}")).text), signal.SIGKILL)

    result = await crash.call(f'{{"tally": "{tally}"}}')

    assert result.failed
    assert "not repeated" in result.text
    assert tally.read_text() == "called\n"


async def test_an_http_server_is_reconnected_but_a_call_is_never_repeated(http, opened, tmp_path):
    toolbox, tally = opened(http.settings), tmp_path / "tally"
    add = await one(toolbox, "add")

    crashed = await call(toolbox, "crash", f'{{"tally": "{tally}"}}')
    http.stop()
    while_down = await add.call('{"a": 1, "b": 2}')
    http.start()

    assert "not repeated" in crashed.text
    assert "The call was not made" in while_down.text
    assert (await add.call('{"a": 1, "b": 2}')).text == "3"
    assert tally.read_text() == "called\n"


async def test_a_wrong_token_is_reported_with_its_status(http, opened):
    with pytest.raises(SetupError, match=r"HTTP 401.*url and headers"):
        await opened(http.settings, headers={"Authorization": "Bearer wrong"}).resolve(["kit"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"command": "no-such-program"}, r"No such file.*command, args and env"),
        ({"env": {"A": "${NOT_SET_ANYWHERE}"}}, "needs NOT_SET_ANYWHERE"),
        (
            {"args": ["-c", "import os; exit('Bad token ' + os.environ['SERVICE_TOKEN'])"]},
            r"last words were: Bad token \[redacted\]",
        ),
    ],
)
async def test_a_server_that_does_not_start_is_explained(opened, changes, message):
    with pytest.raises(SetupError, match=message):
        await opened(STDIO, **changes).resolve(["kit"])


async def test_closing_ends_a_server_that_never_answered(opened, tmp_path):
    pid_file = tmp_path / "pid"
    toolbox = opened({"command": "sh", "args": ["-c", f"echo $$ > {pid_file}; cat > /dev/null"]})
    resolving = asyncio.create_task(toolbox.resolve(["kit"]))
    while not (pid_file.exists() and pid_file.read_text()):
        await asyncio.sleep(0.02)

    await toolbox.close()

    with pytest.raises(SetupError, match="closed"):
        await resolving
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid_file.read_text()), 0)
