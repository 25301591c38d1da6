"""SQLite on a real file system with no byte left. The test runs itself again inside one."""

import asyncio
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.store.samples import batch, conversation
from threadcrew import Person, Settings
from threadcrew.access.keys import Keys
from threadcrew.store import deletion
from threadcrew.store.choose import opened_store
from threadcrew.store.interface import StoreError
from threadcrew.teams.library import TeamLibrary


def test_reading_and_deleting_work_and_health_tells_the_truth(tmp_path, bubblewrap_cache):
    small = ["--size", str(12 * 2**20), "--tmpfs", tmp_path]
    command = ["bwrap", "--dev-bind", "/", "/", *small, sys.executable, "-m", __name__, tmp_path]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def fill(folder):
    with suppress(OSError), (folder / "another program's").open("ab", buffering=0) as file:
        while True:
            file.write(bytes(4096))


async def main(folder):
    settings = Settings(_env_file=None, data_dir=folder)
    async with opened_store(settings) as store:
        keys = Keys(store.records, TeamLibrary(None))
        _, token = await keys.create("ci", by=Person(id="admin", name="Admin"))
        for id in "abc":
            await store.create(conversation(id))
            await store.append(id, batch("hello"))
            await store.put_file(id, os.urandom(2**20))
        await store.scrub(thorough=False)
        await store.ping()

        fill(folder)
        for write in (store.ping(), store.put_file("a", b"more")):
            with pytest.raises(StoreError, match="is full"):
                await write
        assert await keys.verify(token) and len(await store.read("a")) == 1
        assert "threadcrew scrub" in (await deletion.delete_conversation(store, "a")).remains
    fill(folder)
    async with opened_store(settings) as store:
        fill(folder)
        assert await store.ids("", 9) == ["b", "c"]
        assert await store.delete("b") and await store.ids("", 9) == ["c"]
        (folder / "another program's").unlink()
        await store.ping()
        await store.put_file("c", b"more")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
