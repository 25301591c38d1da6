"""What tests need from the machine, and what happens when it is not there."""

import os
from pathlib import Path
from typing import NoReturn

import platformdirs
import pytest

# Fixed on import, before any test changes the environment.
_IN_CI = os.environ.get("CI", "").lower() in ("true", "1")

SHARED_CACHE_DIR: Path = platformdirs.user_cache_path("threadcrew-tests")
"""Outlives a test run. As `cache_dir`, it saves setting the sandbox up again for each test."""


def unavailable(reason: str) -> NoReturn:
    """Skip the test on a developer's machine. In CI, where nothing may be missing, fail it."""
    if _IN_CI:
        pytest.fail(f"{reason} With CI=true, a missing service is a failure.", pytrace=False)
    pytest.skip(reason)
