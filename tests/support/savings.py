"""Work that hundreds of tests would each repeat, and that none of them is about."""

import gc
import sys

import pytest

from threadcrew.sandbox import pool


def pytest_collection_finish():
    if "fastapi" in sys.modules:
        _share_validators()
    gc.freeze()  # Or every full collection walks all that the whole suite has imported.
    gc.set_threshold(10_000)


@pytest.fixture(autouse=True)
def no_idle_preloading(monkeypatch):
    """A sandbox that sat for two seconds would import pandas, for a job that never comes."""
    monkeypatch.setattr(pool, "RESTOCK_AFTER_SECONDS", 600)


def _share_validators():
    """FastAPI builds one for every parameter and answer of every route, in every server."""
    from fastapi._compat.v2 import ModelField, asdict

    build, built = ModelField.__post_init__, {}

    def build_once(field):
        key = field.field_info.annotation, repr((asdict(field.field_info), field.config))
        if key not in built:
            build(field)
            built[key] = field._type_adapter
        field._type_adapter = built[key]

    ModelField.__post_init__ = build_once
