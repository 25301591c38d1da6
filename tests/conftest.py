import gc
import os
from contextlib import AsyncExitStack

import pytest
from hypothesis import HealthCheck, settings

from tests.support.threads import Threads
from threadcrew.sandbox import pool

pytest_plugins = [
    "tests.support.services",
    "tests.support.docker_engine",
    "tests.support.redis_server",
    "tests.support.selection",
    "tests.support.warm_sandbox",
]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

_KEY_ENDINGS = ("_API_KEY", "_API_BASE", "_BASE_URL", "_TOKEN", "_SECRET", "_CREDENTIALS")
_PROVIDERS = ("THREADCREW_", "OPENAI_", "ANTHROPIC_", "GEMINI_", "AZURE_", "VERTEX", "AWS_ACCESS")


def pytest_configure():
    """No test may reach a real provider or read the developer's own settings."""
    for name in list(os.environ):
        if name.startswith(_PROVIDERS) or name.endswith(_KEY_ENDINGS) or "SECRET_ACCESS" in name:
            del os.environ[name]
    # Only the tests of these packages wait for them to be installed.
    os.environ["THREADCREW_SANDBOX_OFFICE"] = "false"


def pytest_collection_finish():
    gc.freeze()  # Or every full collection walks all that the whole suite has imported.
    gc.set_threshold(10_000)


@pytest.fixture(autouse=True)
def no_idle_preloading(monkeypatch):
    """A sandbox that sat for two seconds would import pandas, for a job that never comes."""
    monkeypatch.setattr(pool, "RESTOCK_AFTER_SECONDS", 600)


@pytest.fixture(autouse=True)
def _own_folder(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cwd")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("THREADCREW_DATA_DIR", str(folder / "data"))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{folder}/no-engine.sock")


@pytest.fixture(scope="session")
def sandbox_settings(bubblewrap_cache):
    """Most tests run no code, and would start spare sandboxes for nothing."""
    return {"sandbox": "bubblewrap", "cache_dir": bubblewrap_cache, "sandbox_spares": 0}


@pytest.fixture
async def threads(sandbox_settings):
    async with AsyncExitStack() as stack:
        yield Threads(stack, sandbox_settings)
