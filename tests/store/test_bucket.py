"""Files in a bucket, behind both stores."""

import asyncio
import hashlib
import os
import secrets
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from obstore.store import S3Store

from tests.store.samples import batch, conversation
from tests.support.services import require
from threadcrew.archive.exporting import export_archive
from threadcrew.archive.importing import import_archive
from threadcrew.cli.data import _move_files
from threadcrew.errors import NotFound, SetupError
from threadcrew.settings.file_store import FileStore
from threadcrew.store import bucket, deletion
from threadcrew.store.interface import StoreError
from threadcrew.store.records import Conflict
from threadcrew.store.retention import remove_expired

KEY = {"access_key_id": "crew", "secret_access_key": "a-buckets-secret"}
FILES = [b"", b"rows", b"in the bucket:000000000000000004", bytes(range(256)) * 1000]


@pytest.fixture(scope="module")
def endpoint():
    """TEST_S3_ENDPOINT names another server, which has the bucket `crew` and takes that key."""
    require("an S3 server")
    if named := os.environ.get("TEST_S3_ENDPOINT"):
        yield named
        return
    import httpx
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = "http://{}:{}".format(*server.get_host_and_port())
    httpx.put(f"{endpoint}/crew", trust_env=False).raise_for_status()
    yield endpoint
    server.stop()


class Files:
    def __init__(self, place, endpoint):
        self._place, self._url = place, f"s3://crew/{secrets.token_hex(4)}"
        self._endpoint = endpoint
        options = {"endpoint": endpoint, "client_options": {"allow_http": True}}
        self.bucket = S3Store.from_url(self._url, **KEY, **options)

    def settings(self, **changes):
        file_store = FileStore(**{"url": self._url, "endpoint": self._endpoint, **KEY, **changes})
        return self._place.model_copy(update={"file_store": file_store})

    async def paths(self):
        return sorted(each["path"] for each in await self.bucket.list().collect_async())


@pytest.fixture
def files(place, endpoint, monkeypatch):
    monkeypatch.setattr(bucket, "_RETRIES", 0)
    return Files(place, endpoint)


def names(*contents, of="a"):
    return sorted(f"{of}/{hashlib.sha256(content).hexdigest()}" for content in contents)


async def contents(store, id="a"):
    return sorted([await store.get_file(id, name) for name in (await store.inventory(id)).files])


async def test_files_are_moved_in_two_goes_and_read_throughout(store, files, opened, monkeypatch):
    for content in FILES[1:]:
        await store.put_file("a", content)
    both = await opened(files.settings())
    await both.put_file("a", FILES[0])
    assert await files.paths() == names(FILES[0])

    put = both.bucket.put

    async def dies_after_two(*arguments):
        await put(*arguments)
        if len(await files.paths()) == 3:
            raise asyncio.CancelledError

    with monkeypatch.context() as patch, pytest.raises(asyncio.CancelledError):  # noqa: PT012
        patch.setattr(both.bucket, "put", dies_after_two)
        await _move_files(both)
    assert await contents(both) == sorted(FILES)
    assert [len(await _move_files(both)) for _ in range(2)] == [2, 0]
    assert await contents(both) == sorted(FILES) and await files.paths() == names(*FILES)
    assert sorted((await both.file_sizes("a")).values()) == sorted(map(len, FILES))
    with pytest.raises(SetupError, match="Set file_store"):
        await contents(store)


async def test_an_export_has_the_files_and_an_import_puts_them_where_they_belong(
    files, opened, new_place, tmp_path
):
    store, plain = await opened(files.settings()), await opened(new_place("sqlite"))
    await store.create(conversation("../a b"))
    for content in FILES:
        await store.put_file("../a b", content)
    await export_archive(store, tmp_path / "archive")
    await store.delete("../a b")
    assert await files.paths() == []
    for target in (plain, store):
        await import_archive(target, tmp_path / "archive")
        assert await contents(target, "../a b") == sorted(FILES)
    assert len(await files.paths()) == len(FILES)


async def test_deleting_and_retention_reach_the_bucket_even_after_an_outage(store, files, opened):
    here, away = (
        await opened(files.settings()),
        await opened(files.settings(endpoint=await closed())),
    )
    for id in ("a", "ab", "b"):
        await here.create(conversation(id))
        await here.put_file(id, b"rows")
    assert not await here.delete("a", if_idle_since=datetime(2000, 1, 1, tzinfo=UTC))
    with pytest.raises(StoreError, match="cannot be used just now") as refused:
        await away.put_file("b", b"more")
    assert KEY["secret_access_key"] not in str(refused.value)
    assert await contents(here, "b") == [b"rows"]

    assert "remain in the bucket" in (await deletion.delete_conversation(away, "a")).remains
    assert len(await files.paths()) == 3
    await here.scrub(thorough=False)
    assert await files.paths() == names(b"rows", of="ab") + names(b"rows", of="b")
    with pytest.raises(NotFound):
        await here.put_file("a", b"late")
    await here.append("b", batch("x"))
    settings = files.settings().model_copy(update={"retention_days": 1})
    assert await remove_expired(here, settings, datetime(2100, 1, 1, tzinfo=UTC)) == 2
    assert await files.paths() == [] and await here.records.of_kind("files-to-remove") == []


async def test_doctors_trial_leaves_nothing_and_a_changed_file_is_named(store, files, opened):
    store = await opened(files.settings())
    await store.try_writing()
    name = await store.put_file("a", b"rows")
    assert await files.paths() == [f"a/{name}"]
    await files.bucket.put_async(f"a/{name}", b"other rows")
    with pytest.raises(SetupError, match="missing or was changed"):
        await store.get_file("a", name)


async def closed():
    """An address at which nothing listens."""
    async with await asyncio.start_server(lambda *_: None, "127.0.0.1") as server:
        return f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"


async def test_a_batchs_file_goes_to_the_bucket_and_is_named_only_with_its_events(files, opened):
    def bringing(content):
        return replace(batch("See this"), files={hashlib.sha256(content).hexdigest(): content})

    store = await opened(files.settings())
    await store.create(conversation("a"))
    await store.append("a", bringing(b"kept"))
    assert await files.paths() == names(b"kept")
    with pytest.raises(Conflict):
        await store.append("a", bringing(b"too late"))
    assert await contents(store) == [b"kept"]


@pytest.mark.parametrize("id", ["", "staging"])
async def test_deleting_what_is_no_conversation_leaves_the_bucket_alone(files, opened, id):
    store = await opened(files.settings())
    await store.create(conversation("a"))
    await store.put_file("a", b"rows")
    await files.bucket.put_async("staging/b/file", b"another installation's")
    assert not await store.delete(id)
    await store.create(conversation(id))  # As an archive may have it.
    await store.put_file(id, b"rows")
    assert await store.delete(id)
    assert await files.paths() == [*names(b"rows"), "staging/b/file"]


async def test_a_deletion_without_the_setting_says_so_and_is_finished_later(store, files, opened):
    with_bucket = await opened(files.settings())
    await with_bucket.put_file("a", b"rows")
    assert "Set file_store" in (await deletion.delete_conversation(store, "a")).remains
    await with_bucket.scrub(thorough=False)
    assert await files.paths() == []


async def test_a_full_store_notes_what_is_left_in_the_bucket_once_it_has_room(
    store, files, opened, monkeypatch
):
    here = await opened(files.settings())
    away = await opened(files.settings(endpoint=await closed()))
    await here.put_file("a", b"rows")
    put = away.records.put

    async def full_until_emptied(record):
        if await here.ids("", 1):
            raise StoreError("It is full.")
        return await put(record)

    monkeypatch.setattr(away.records, "put", full_until_emptied)
    assert "remain in the bucket" in (await deletion.delete_conversation(away, "a")).remains
    await here.scrub(thorough=False)
    assert await files.paths() == []
