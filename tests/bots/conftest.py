from importlib import import_module

import pytest

from tests.bots.office import Office
from threadcrew.engine import sweep


@pytest.fixture
async def chat(platform, monkeypatch):
    """`platform` is such as "discord" or "slack-http", and is served by its folder's driver."""
    name, *variant = platform.split("-")
    async with import_module(f"tests.bots.{name}.driver").Driver(*variant) as chat:
        chat.hurry(monkeypatch)
        monkeypatch.setattr(sweep, "POLL_SECONDS", 0.05)
        yield chat


@pytest.fixture
async def office(chat, sandbox_settings):
    office = Office(chat, sandbox_settings)
    yield office
    await office.close()
    assert chat.mischief == []
