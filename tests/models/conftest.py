from contextlib import AsyncExitStack

import pytest

from tests.support.hub import Hub
from tests.support.providers import SERVERS, OpenAIServer, OpenAIThroughLitellm
from tests.support.threads import ADA, Thread
from threadcrew.effects import fallbacks
from threadcrew.models import patience
from threadcrew.models.choose import open_model
from threadcrew.progress import Progress
from threadcrew.settings import Settings


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(patience, "FIRST_BACKOFF", 0.01)


@pytest.fixture(params=SERVERS, ids=lambda server: server.__name__)
def provider(request):
    with request.param() as server:
        yield server


@pytest.fixture(params=[OpenAIServer, OpenAIThroughLitellm], ids=["direct", "litellm"])
def openai(request):
    with request.param() as server:
        yield server


@pytest.fixture
async def connect():
    """Opens a model on a server's settings, changed by the keywords."""
    async with AsyncExitStack() as stack:

        def connect(server=None, progress=None, **changes):
            settings = Settings(**{**(server.settings if server else {}), **changes})
            model = open_model(settings, progress or Progress())
            stack.push_async_callback(model.close)
            return model

        yield connect


@pytest.fixture
def hub(monkeypatch):
    with Hub() as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        yield hub


@pytest.fixture
def run_on(threads, monkeypatch):
    """Begins a run whose model is on that server. Runs with the same settings share a crew."""
    monkeypatch.setattr(fallbacks, "FIRST_PATIENCE", 0.02)
    crews = {}

    async def run_on(server, team, text="Go", **changes):
        if server not in crews:
            crews[server] = await threads.crew(None, {**server.settings, **changes})
        return Thread(crews[server], await crews[server].start(team, text, by=ADA), None)

    return run_on
