from functools import partial

import pytest


@pytest.fixture
def ask(threads):
    """As `threads.ask`, on a model that works in steps."""
    return partial(threads.ask, actions=True)
