from contextlib import AsyncExitStack

import pytest

from tests.support.hub import Hub
from tests.support.providers import SERVERS, OpenAIServer, OpenAIThroughLitellm
from threadcrew.models import client
from threadcrew.models.choose import open_model
from threadcrew.progress import Progress
from threadcrew.settings import Settings


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(client, "FIRST_BACKOFF", 0.01)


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
