"""Whatever can be stored can be exported and imported."""

import gzip

from tests.store.samples import conversation
from threadcrew.archive.exporting import PART_BYTES, export_archive
from threadcrew.archive.importing import import_archive


async def test_a_large_file_goes_in_parts(opened, tmp_path):
    store, copy = [await opened(data_dir=tmp_path / name) for name in "ab"]
    await store.create(conversation("a"))
    contents = [b"", bytes(PART_BYTES), bytes(52 * 2**20) + b"end"]
    names = [await store.put_file("a", content) for content in contents]
    await export_archive(store, tmp_path / "archive")
    with gzip.open(tmp_path / "archive") as lines:
        assert max(map(len, lines)) < 1.4 * PART_BYTES
    await import_archive(copy, tmp_path / "archive")
    assert [await copy.get_file("a", name) for name in names] == contents
