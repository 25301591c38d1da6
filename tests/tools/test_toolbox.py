"""Finding tools by name."""

import re
import sys

import pytest

from threadcrew.errors import SetupError
from threadcrew.models.tool_names import wire_name
from threadcrew.settings import Settings
from threadcrew.tools.interface import tool
from threadcrew.tools.toolbox import Toolbox

UNUSED_SERVER = {"command": "never-started"}


def weather(city: str) -> str:
    return f"Rain in {city}."


async def test_an_agent_gets_only_the_tools_it_names():
    settings = Settings(mcp_servers={"files": UNUSED_SERVER})
    toolbox = Toolbox(settings, [weather, tool(weather, name="forecast", safe=True)])

    tools = await toolbox.resolve(["weather", "weather"])

    assert list(tools) == ["weather"]
    assert not tools["weather"].safe
    assert (await tools["weather"].call('{"city": "Oslo"}')).text == "Rain in Oslo."


@pytest.mark.parametrize(("name", "nearest"), [("wether", "weather"), ("file.read", "files")])
async def test_an_unknown_name_gets_the_nearest_word(name, nearest):
    toolbox = Toolbox(Settings(mcp_servers={"files": UNUSED_SERVER}), [weather])
    with pytest.raises(SetupError, match=f"Did you mean '{nearest}'"):
        await toolbox.resolve([name])


async def test_with_no_tools_the_error_says_where_to_add_them():
    with pytest.raises(SetupError, match=r"mcp_servers.*threadcrew\.toml"):
        await Toolbox(Settings(), []).resolve(["weather"])


def test_a_name_is_not_given_twice():
    with pytest.raises(SetupError, match="Rename one"):
        Toolbox(Settings(), [weather, weather])
    with pytest.raises(SetupError, match="Rename one"):
        Toolbox(Settings(mcp_servers={"weather": UNUSED_SERVER}), [weather])


async def test_the_settings_file_loads_a_tool_from_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop_tools.py").write_text("def stock(item: str) -> int:\n    return 3\n")
    (tmp_path / "threadcrew.toml").write_text('tools = ["shop_tools:stock"]')
    path_before = list(sys.path)

    tools = await Toolbox(Settings(), []).resolve(["stock"])

    assert (await tools["stock"].call('{"item": "tea"}')).text == "3"
    assert sys.path == path_before


@pytest.mark.parametrize("reference", ["no_such_module:f", "json:nothing", "json", "a b"])
def test_a_tool_that_cannot_be_loaded(reference):
    with pytest.raises(SetupError, match="module:function"):
        Toolbox(Settings(tools=[reference]), [])


@pytest.mark.parametrize(
    "server", [{}, {"command": "a", "url": "b"}, {"command": "a", "headers": {"b": "c"}}]
)
def test_a_server_has_exactly_one_transport(server):
    with pytest.raises(SetupError, match="either command"):
        Settings(mcp_servers={"files": server})


def test_wire_names_are_valid_and_stay_distinct():
    names = ["a_b", "a.b", "a b", "9lives", "é", "", "x" * 64, "x" * 65, "x" * 66]
    on_the_wire = {wire_name(name) for name in names}
    assert len(on_the_wire) == len(names)
    assert all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", name) for name in on_the_wire)
