"""Full-text search of a folder, with SQLite's FTS5 in memory. It follows edits to the files."""

import asyncio
import logging
import os
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from pathlib import Path

from threadcrew.errors import SetupError
from threadcrew.settings.tools import Knowledge
from threadcrew.tools.knowledge.pages import HTML, MARKDOWN, Passage, passages_of
from threadcrew.tools.knowledge.words import TOKENIZER, spaced, terms_of
from threadcrew.typed_text import as_text

log = logging.getLogger(__name__)

MAX_PAGES = 20_000
MAX_PAGE_BYTES = 5 * 2**20
MAX_PASSAGES = 4
FRESH_SECONDS = 10.0

_SHORT_QUERY_WORDS = 3
_TITLE_WEIGHT = 4

_Stamps = dict[Path, tuple[int, int]]


class Index:
    def __init__(self, pages: Knowledge) -> None:
        self._pages = pages
        self._thread = ThreadPoolExecutor(1)
        self._indexed: _Stamps = {}
        self._fresh_until = 0.0
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.execute(
            "CREATE VIRTUAL TABLE passages USING fts5(heading, words, path UNINDEXED, "
            "title UNINDEXED, url UNINDEXED, text UNINDEXED, "
            f'tokenize = "{TOKENIZER}")'
        )

    async def search(self, query: str) -> list[Passage]:
        terms = terms_of(query)
        return await asyncio.wrap_future(self._thread.submit(self._search, terms)) if terms else []

    def _search(self, terms: list[str]) -> list[Passage]:
        if time.monotonic() >= self._fresh_until:
            self._refresh()
            self._fresh_until = time.monotonic() + FRESH_SECONDS
        # One word in common with a long question is chance, unless it is in the heading.
        needed = 1 if sum(" " not in term for term in terms) <= _SHORT_QUERY_WORDS else 2
        any_term = " OR ".join(terms)
        signs = (*terms, f"heading: ({any_term})")
        matched = Counter(row for sign in signs for row in self._ranked(sign))
        best = (row for row in self._ranked(any_term) if matched[row] >= needed)
        sql = "SELECT title, url, text FROM passages WHERE rowid = ?"
        return [
            Passage(*self._database.execute(sql, (row,)).fetchone())
            for row in islice(best, MAX_PASSAGES)
        ]

    def _ranked(self, match: str) -> list[int]:
        sql = "SELECT rowid FROM passages(?) ORDER BY bm25(passages, ?, 1)"
        return [row for (row,) in self._database.execute(sql, (match, _TITLE_WEIGHT))]

    def _refresh(self) -> None:
        found = _stamps(self._pages.folder)
        stale = [str(path) for path, stamp in self._indexed.items() if found.get(path) != stamp]
        with self._database as database:
            marks = ", ".join("?" * len(stale))
            database.execute(f"DELETE FROM passages WHERE path IN ({marks})", stale)
            for path, stamp in found.items():
                if self._indexed.get(path) != stamp:
                    rows = (
                        (spaced(it.title), spaced(it.text), str(path), it.title, it.url, it.text)
                        for it in self._read(path)
                    )
                    database.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?)", rows)
        self._indexed = found

    def _read(self, path: Path) -> Iterator[Passage]:
        try:
            with path.open("rb") as file:
                content = file.read(MAX_PAGE_BYTES + 1)
        except OSError as error:
            log.warning("%s is left out of the search: %s.", path, error.strerror)
            return
        if len(content) > MAX_PAGE_BYTES or (text := as_text(content)) is None:
            limit = MAX_PAGE_BYTES // 2**20
            log.warning("%s is left out of the search: it is not text of up to %d MB.", path, limit)
            return
        yield from passages_of(path.relative_to(self._pages.folder), text, self._pages.url)


def _stamps(folder: Path) -> _Stamps:
    """Hidden files and links are left out, since visitors get to read whatever is found."""
    if not folder.is_dir():
        raise SetupError(f"There is no folder {folder} to search. Correct `folder` in [knowledge].")
    stamps: _Stamps = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            is_page = path.suffix.lower() in MARKDOWN + HTML and str(path).isprintable()
            with suppress(OSError):  # It went while the folder was read.
                if is_page and path.is_file() and not path.is_symlink():
                    status = path.stat()
                    stamps[path] = status.st_mtime_ns, status.st_size
        if len(stamps) > MAX_PAGES:
            raise SetupError(f"{folder} has over {MAX_PAGES:,} pages. Choose a smaller folder.")
    return stamps
