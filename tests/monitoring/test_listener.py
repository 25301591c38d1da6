"""A worker's own /healthz, /readyz and /metrics."""

import asyncio
import signal
import socket

import httpx
import pytest

from threadcrew.errors import SetupError, ThreadcrewError
from threadcrew.monitoring import probes
from threadcrew.monitoring.listener import listen
from threadcrew.settings import Settings


@pytest.fixture
def settings():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return Settings(metrics_port=probe.getsockname()[1], model_api_key="model-key-0123")


@pytest.fixture
async def http(settings):
    url = f"http://127.0.0.1:{settings.metrics_port}"
    async with httpx.AsyncClient(base_url=url, trust_env=False, verify=False) as client:
        yield client


async def always_ready():
    return None


async def test_it_answers_until_the_block_ends_and_leaves_signals_alone(settings, http):
    handler = signal.getsignal(signal.SIGTERM)
    async with listen(settings, always_ready):
        assert (await http.get("/healthz")).json() == {"status": "ok"}
        assert (await http.get("/readyz")).json() == {"status": "ready"}
        assert "threadcrew_runs_started_total" in (await http.get("/metrics")).text
        assert signal.getsignal(signal.SIGTERM) is handler
    with pytest.raises(httpx.ConnectError):
        await http.get("/healthz")


async def test_an_unready_worker_is_alive_and_says_why_without_secrets(settings, http):
    async def ready():
        raise ThreadcrewError("It refused model-key-0123.")

    async with listen(settings, ready):
        answer = await http.get("/readyz")
        assert (await http.get("/healthz")).status_code == 200
    assert answer.status_code == 503
    assert answer.json()["error"]["message"] == "It refused [redacted]."


async def test_a_store_that_hangs_counts_as_away(settings, http, monkeypatch):
    monkeypatch.setattr(probes, "READY_SECONDS", 0.01)
    async with listen(settings, asyncio.Event().wait):
        answer = await http.get("/readyz")
    assert answer.status_code == 503 and "did not answer" in answer.text


async def test_a_port_in_use_names_the_setting(settings):
    with (
        socket.create_server(("127.0.0.1", settings.metrics_port)),
        pytest.raises(SetupError, match=r"in use.*THREADCREW_METRICS_PORT"),
    ):
        async with listen(settings, always_ready):
            pass


async def test_without_a_port_nothing_is_started():
    tasks = asyncio.all_tasks()
    async with listen(Settings(), always_ready):
        assert asyncio.all_tasks() == tasks
