"""What tests need from the machine, and what happens when it is not there."""

import os
from pathlib import Path
from typing import NoReturn

import platformdirs
import pytest

from threadcrew.progress import Progress
from threadcrew.sandbox.bubblewrap.backend import Bubblewrap
from threadcrew.sandbox.interface import SandboxError
from threadcrew.settings import Settings

# Fixed on import, before any test changes the environment.
_IN_CI = os.environ.get("CI", "").lower() in ("true", "1")

SHARED_CACHE_DIR: Path = platformdirs.user_cache_path("threadcrew-tests")
"""Outlives a test run. As `cache_dir`, it saves setting the sandbox up again for each test."""

SPECS_DIR = Path(os.environ.get("TEST_SPECS_DIR") or Path(__file__).parents[3] / "shared" / "specs")
"""Slack's and Discord's published API descriptions. Requests are checked against those found."""

TRAFFIC_DIR = Path(
    os.environ.get("TEST_TRAFFIC_DIR") or SPECS_DIR.parent / "data" / "recorded-traffic"
)
"""Recorded exchanges with real model providers. They are replayed if they are found."""

allowed = True
"""Whether tests may use services. `--fast` turns it off."""


def require(service: str) -> None:
    """Whatever starts a service calls this first, so `--fast` needs no list of tests to skip."""
    if not allowed:
        pytest.skip(f"--fast runs no test that needs {service}.")


def unavailable(reason: str) -> NoReturn:
    """Skip the test on a developer's machine. In CI, where nothing may be missing, fail it."""
    if _IN_CI:
        pytest.fail(f"{reason} With CI=true, a missing service is a failure.", pytrace=False)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def bubblewrap_cache() -> Path:
    """A `cache_dir` in which bubblewrap is set up, so that no test spends its time on that."""
    try:
        backend = Bubblewrap(Settings(cache_dir=SHARED_CACHE_DIR), Progress())
        backend.prepare()
        backend.upgrade(Progress(), in_background=False)  # The cache may be an earlier release's.
    except SandboxError as error:
        unavailable(f"bubblewrap cannot be used. {error}")
    return SHARED_CACHE_DIR
