import gzip
import hashlib
import json
import os
import stat

import pytest

from tests.archive.installation import everything, fill, speak
from tests.store.samples import conversation, files_limited_to
from tests.support.threads import ADA, python, team
from threadcrew import Crew
from threadcrew.archive.exporting import Exported, export_archive
from threadcrew.archive.importing import Imported, import_archive
from threadcrew.errors import InvalidInput, SetupError
from threadcrew.store.interface import StoreError
from threadcrew.store.records import Record
from threadcrew.testing import ScriptedModel


@pytest.fixture
async def source(opened, new_place):
    return await fill(await opened(new_place("sqlite")))


@pytest.fixture
async def archive(source, tmp_path):
    path = tmp_path / "crew.jsonl.gz"
    assert await export_archive(source, path) == Exported(conversations=3, events=453, files=2)
    return path


async def test_everything_moves_to_redis_and_back(source, archive, opened, new_place):
    assert stat.S_IMODE(archive.stat().st_mode) == 0o600
    for kind in ("redis", "sqlite"):
        target = await opened(new_place(kind))
        await import_archive(target, archive)
        assert await everything(target) == await everything(source)
        await export_archive(target, archive)


async def test_importing_again_changes_nothing(source, archive, opened, place):
    target = await opened(place)
    await import_archive(target, archive)
    assert await import_archive(target, archive) == Imported(present=3)
    assert await everything(target) == await everything(source)


async def test_a_later_archive_continues_a_conversation_but_never_overwrites_one(
    source, archive, opened, place, tmp_path
):
    target = await opened(place)
    await target.records.put(Record(kind="secret", name="visitors", value="its own"))
    await import_archive(target, archive)
    await speak(source, "a", "ada", "Only at the source")
    await speak(source, "b", "ada", "One way")
    await source.put_file("b", b"Not for the other way")
    await speak(target, "b", "ada", "Another way")
    await speak(target, "empty", "bob", "Only at the target")
    await source.create(conversation("same id", owner="ada"))
    await target.create(conversation("same id", owner="bob"))
    before = await everything(target)
    await export_archive(source, tmp_path / "later")

    assert await import_archive(target, tmp_path / "later") == Imported(
        added=1, present=1, diverged=["b", "same id"], differing_records=["secret:visitors"]
    )
    assert await everything(target) == before | {"a": (await everything(source))["a"], "due": []}


async def test_an_import_that_runs_out_of_disk_can_be_run_again(source, opened, tmp_path):
    await source.put_file("b", os.urandom(2_000_000))
    await export_archive(source, tmp_path / "large")
    target = await opened()
    with files_limited_to(1_000_000), pytest.raises(StoreError):
        await import_archive(target, tmp_path / "large")
    assert (len(await target.read("a")), await target.read("b")) == (2, [])
    await import_archive(target, tmp_path / "large")
    assert await everything(target) == await everything(source)


async def test_an_export_that_runs_out_of_disk_leaves_the_last_archive(source, archive):
    await source.put_file("b", os.urandom(2_000_000))
    before, neighbours = archive.read_bytes(), set(archive.parent.iterdir())
    with files_limited_to(1_000_000), pytest.raises(SetupError, match=r"Cannot write.*free space"):
        await export_archive(source, archive)
    assert (archive.read_bytes(), set(archive.parent.iterdir())) == (before, neighbours)


def edited(change, *, checksum=False):
    def edit(packed):
        text = change(gzip.decompress(packed))
        if checksum:
            body = b"".join(text.splitlines(keepends=True)[:-1])
            text = body + json.dumps({"sha256": hashlib.sha256(body).hexdigest()}).encode()
        return text

    return edit


DAMAGE = {
    "empty": (lambda packed: b"", "not a Threadcrew archive"),
    "another kind of file": (lambda packed: b"SQLite format 3\0\xff", "not a Threadcrew archive"),
    "half": (lambda packed: packed[: len(packed) // 2], "cut short"),
    "last byte gone": (lambda packed: packed[:-1], "cut short"),
    "bytes zeroed": (lambda packed: packed[:-300] + bytes(9) + packed[-291:], "damaged"),
    "last line gone": (edited(lambda text: text[: text.rindex(b'{"sha256"')]), "cut short"),
    "a word changed": (edited(lambda text: text.replace(b"Me too", b"Me two")), "checksum"),
    "newer": (edited(lambda text: text.replace(b'"version": 2', b'"version": 3')), "Upgrade"),
    "unknown event": (
        edited(lambda text: text.replace(b'"type":"message"', b'"type":"song"'), checksum=True),
        r"Line \d+ .*Upgrade",
    ),
    "an event out of place": (
        edited(lambda text: text.replace(b'"seq":300,', b'"seq":301,'), checksum=True),
        "lacks an event",
    ),
    "another file": (
        edited(lambda text: text.replace(b'"content":""', b'"content":"AAAA"'), checksum=True),
        "lacks a file",
    ),
}


async def test_a_bad_archive_is_refused_before_anything_changes(archive, opened, subtests):
    target, packed = await opened(), archive.read_bytes()
    nothing = await everything(target)
    for name, (damage, complaint) in DAMAGE.items():
        with subtests.test(name):
            archive.write_bytes(damage(packed))
            with pytest.raises(InvalidInput, match=complaint):
                await import_archive(target, archive)
            assert await everything(target) == nothing


async def test_an_archive_that_was_unpacked_and_saved_on_windows_is_read(source, archive, opened):
    text = gzip.decompress(archive.read_bytes())
    archive.write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n") + b"\r\n")
    target = await opened()
    await import_archive(target, archive)
    assert await everything(target) == await everything(source)


async def test_a_waiting_approval_works_after_each_move(
    threads, sandbox_settings, opened, new_place, tmp_path
):
    code = python("print(open('data.txt').read())")
    thread = await threads.ask(team(approval="each"), "Show it.", code, files={"data.txt": b"42"})
    store = await opened()
    places = [new_place("redis"), new_place("sqlite")]
    for place in places:
        await export_archive(store, tmp_path / "move")
        await import_archive(store := await opened(place), tmp_path / "move")

    card, asked = thread.card, list(thread.events)
    for place in places:
        settings = place.model_copy(update=sandbox_settings)
        async with Crew(settings, model=ScriptedModel("It is 42.")) as thread.crew:
            thread.events = list(asked)
            await thread.crew.decide(thread.id, card.approval_id, "approve", by=ADA)
            await thread.until("run_finished")
            assert (thread.printed, thread.outcome) == (["42\n"], "completed")
