import os

import pytest
from hypothesis import HealthCheck, settings

from threadcrew.settings import Settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

_KEY_ENDINGS = ("_API_KEY", "_API_BASE", "_BASE_URL", "_TOKEN", "_SECRET", "_CREDENTIALS")
_PROVIDERS = ("THREADCREW_", "OPENAI_", "ANTHROPIC_", "GEMINI_", "AZURE_", "VERTEX", "AWS_ACCESS")


def pytest_configure():
    """No test may reach a real provider or read the developer's own settings."""
    for name in list(os.environ):
        if name.startswith(_PROVIDERS) or name.endswith(_KEY_ENDINGS) or "SECRET_ACCESS" in name:
            del os.environ[name]


@pytest.fixture(autouse=True)
def _own_folder(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cwd")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("THREADCREW_DATA_DIR", str(folder / "data"))


@pytest.fixture
def crew_settings():
    return Settings(sandbox="bubblewrap")
