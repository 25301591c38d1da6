"""Which tests `--fast` runs, and the order in which xdist hands files to its workers."""

from pathlib import Path

import pytest

from tests.support import services

TESTS = Path(__file__).parents[1]
CORE = [TESTS / name for name in ("runs", "steps", "agent", "store", "teams", "test_settings.py")]
SLOW_TO_PREPARE = ("docker_engine", "gguf_file")
"""Fixtures that build an image or fetch a model the first time that a machine needs them."""


def pytest_addoption(parser):
    parser.addoption(
        "--fast",
        action="store_true",
        help="Skip property tests and any that need a service. With no path, run only the core.",
    )


def pytest_configure(config):
    services.allowed = not config.option.fast
    if missing := [str(path) for path in CORE if not path.exists()]:
        raise pytest.UsageError(f"{', '.join(missing)} is gone. Correct CORE in {__file__}.")


def pytest_ignore_collect(collection_path, config):
    only_core = config.option.fast and config.args_source == config.ArgsSource.TESTPATHS
    if only_core and collection_path.parent == TESTS and collection_path not in CORE:
        return True
    return None


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """Slow preparations start first, or every worker would end up waiting for the same one.

    The core's short files come last, so that no worker is left alone with a long file.
    """
    if config.option.fast:  # Each property test makes hundreds of runs.
        items[:] = [item for item in items if not item.get_closest_marker("hypothesis")]
    first = {
        next((item.path for item in items if fixture in item.fixturenames), None)
        for fixture in SLOW_TO_PREPARE
    }
    items.sort(key=lambda item: (item.path not in first, _place_in_core(item.path)))


def _place_in_core(path):
    return next((n for n, part in enumerate(CORE, start=1) if path.is_relative_to(part)), 0)
