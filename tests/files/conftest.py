import pytest

from tests.support.mariadb import mariadb
from tests.support.postgres import postgres
from threadcrew import Settings
from threadcrew.progress import Progress
from threadcrew.sandbox.choose import open_sandbox

__all__ = ["mariadb", "postgres"]


@pytest.fixture
async def sandbox(sandbox_settings):
    sandbox = open_sandbox(Settings(**sandbox_settings), Progress())
    yield sandbox
    await sandbox.close()
