"""Makes this release's first writes to a store, and is killed at one of their calls.

A call is an SQL statement, which may be inside a transaction, or a request to Redis.
"""

import asyncio
import itertools
import os
import signal
import sqlite3
from pathlib import Path
from unittest.mock import patch

from tests.compatibility.forking import serve
from threadcrew import Settings
from threadcrew.archive.importing import import_archive
from threadcrew.store.choose import open_store
from threadcrew.store.records import Record
from threadcrew.store.redis.link import Link


async def write(settings, archive):
    store = open_store(Settings(**settings))
    await store.open()
    if archive:
        await import_archive(store, Path(archive))
    else:
        await store.records.put(Record(kind="new", name="first"))
        await store.records.delete("new", "first")
    await store.close()


def write_until_killed(settings, fatal_call, archive=None):
    calls, connect, call = itertools.count(1), sqlite3.connect, Link.call

    def count(*_):
        if next(calls) == fatal_call:
            os.kill(os.getpid(), signal.SIGKILL)

    def connect_counting(*arguments, **options):
        database = connect(*arguments, **options)
        database.set_trace_callback(count)
        return database

    def call_counting(link, work):
        count()
        return call(link, work)

    with patch("sqlite3.connect", connect_counting), patch.object(Link, "call", call_counting):
        asyncio.run(write(settings, archive))


if __name__ == "__main__":
    serve(write_until_killed)
