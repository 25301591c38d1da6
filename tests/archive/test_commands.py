import asyncio
from pathlib import Path

import pytest

from tests.archive.installation import fill, speak
from threadcrew import Person
from threadcrew.memory.notes import Notes
from threadcrew.settings import Settings
from threadcrew.store.choose import open_store


def with_store(work):
    async def run():
        store = open_store(Settings())
        await store.open()
        try:
            return await work(store)
        finally:
            await store.close()

    return asyncio.run(run())


def stored_ids():
    return with_store(lambda store: store.ids("", 9))


@pytest.fixture(autouse=True)
def _filled(_own_folder):
    with_store(fill)


def test_deleting_a_person_names_what_is_shared_and_asks_first(threadcrew):
    declined = threadcrew("delete", "--person", "ada", typed="\n")
    assert "go whole too: b" in declined.stdout
    assert (declined.returncode, stored_ids()) == (1, ["a", "b", "empty"])
    agreed = threadcrew("delete", "--person", "ada", typed="y\n")
    assert "Deleted 2 conversations and 1 counter." in agreed.stdout
    assert (agreed.returncode, stored_ids()) == (0, ["empty"])


def test_a_note_goes_with_a_person_whose_conversations_have_expired(threadcrew):
    eve = Person(id="eve", name="Eve")
    with_store(lambda store: Notes(store.records).add("channel:sales", "Net of tax.", by=eve))
    done = threadcrew("delete", "--person", "eve", "--yes")
    assert done.returncode == 0 and "audit entries: 2 records." in done.stdout
    assert with_store(lambda store: Notes(store.records).of("channel:sales")) == []


def test_yes_deletes_a_conversation_unasked(threadcrew):
    assert threadcrew("delete", "--conversation", "a", "--yes").returncode == 0
    assert stored_ids() == ["b", "empty"]
    assert threadcrew("scrub").returncode == 0


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("delete --conversation a", "Add --yes"),
        ("delete --yes", "either"),
        ("delete --conversation a --person ada --yes", "either"),
        ("delete --conversation z --yes", "no conversation 'z'"),
        ("delete --person Ada --yes", "Nothing is stored about 'Ada'"),
        ("export data", "not a regular file"),
        ("export data/threadcrew.db", "exists"),
        ("export nowhere/crew.gz", "Cannot write nowhere/crew.gz"),
        ("import nothing.gz", "Cannot read nothing.gz"),
        ("import data", "not a regular file"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(threadcrew, arguments, complaint):
    done = threadcrew(*arguments.split())
    assert (done.returncode, stored_ids()) == (2, ["a", "b", "empty"])
    assert complaint in done.stderr


def test_moving_to_redis_and_being_told_of_a_diverged_conversation(
    threadcrew, redis_server, monkeypatch
):
    assert "3 conversations with 453 events and 2 files" in threadcrew("export", "first").stdout
    with_store(lambda store: speak(store, "a", "ada", "One way"))
    Path("second").touch()
    assert threadcrew("export", "second", "--replace").returncode == 0

    monkeypatch.setenv("THREADCREW_REDIS_URL", redis_server.url)
    moved = threadcrew("import", "first")
    assert (moved.returncode, stored_ids()) == (0, ["a", "b", "empty"])
    assert "Imported 3 conversations" in moved.stdout
    with_store(lambda store: speak(store, "a", "ada", "Another way"))
    diverged = threadcrew("import", "second")
    assert diverged.returncode == 1
    assert "Conversation a has gone another way" in diverged.stderr


def test_doctor_names_the_store_and_warns_of_eviction(threadcrew, redis_server, monkeypatch):
    monkeypatch.setenv("THREADCREW_SANDBOX", "docker")  # There is none, so that trial is short.
    assert "✓ Data: SQLite in" in threadcrew("doctor").stdout
    monkeypatch.setenv("THREADCREW_REDIS_URL", redis_server.url)
    redis_server.command("CONFIG", "SET", "maxmemory-policy", "volatile-lru")
    report = threadcrew("doctor").stdout
    assert f"! Data: Redis at 127.0.0.1:{redis_server.port}" in report
    assert "Set `maxmemory-policy noeviction`." in report
