"""An archive as a file: gzipped lines, between one that gives the version and a checksum."""

import gzip
import hashlib
import io
import json
import os
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from threadcrew.errors import InvalidInput, SetupError
from threadcrew.store.codec import FORMAT_VERSION, newer_format

MAX_LINE_CHARACTERS = 1024 * 2**20
"""More than any store takes as one value, so that whatever was stored can be exported."""

_NAME = "threadcrew-archive"
_GZIP_MAGIC = b"\x1f\x8b"
_LONGEST_HEADER = 1000


@contextmanager
def writing(path: Path) -> Iterator[Callable[[str], None]]:
    """Yields a function that adds a line. The file appears whole, and private, or not at all."""
    digest = hashlib.sha256()

    def add(line: str) -> None:
        data = f"{line}\n".encode()
        digest.update(data)
        packed.write(data)

    try:
        with _replacing(path) as file, gzip.GzipFile("", "wb", 3, file) as packed:
            add(json.dumps({"format": _NAME, "version": FORMAT_VERSION}))
            yield add
            add(json.dumps({"sha256": digest.hexdigest()}))
    except OSError as error:
        raise SetupError(
            f"Cannot write {path}: {error.strerror}. Nothing was changed. "
            "Choose a file in a folder that exists, is writable and has free space."
        ) from error


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    descriptor, partial = tempfile.mkstemp(".partial", f"{path.name}.", path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)


class ArchiveFile:
    """It stays open between readings, so each of them sees the same file."""

    def __init__(self, path: Path, file: io.BufferedReader) -> None:
        self.path = path
        # Some browsers unpack what they download.
        unpacked = gzip.GzipFile(fileobj=file) if file.peek().startswith(_GZIP_MAGIC) else file
        self._text = io.TextIOWrapper(unpacked, encoding="utf-8-sig", errors="replace")

    def lines(self) -> Iterator[str]:
        """Those between the first and the last. It raises at the end unless they were intact."""
        try:
            self._text.seek(0)
            header = self._text.readline(_LONGEST_HEADER)
            self._check_header(header)
            digest, held = hashlib.sha256(header.encode()), ""
            while line := self._text.readline(MAX_LINE_CHARACTERS + 1):
                if line.isspace():
                    continue
                if held:
                    digest.update(held.encode())
                    yield held
                held = line
        except EOFError:
            raise self.damaged("it is cut short") from None
        except (zlib.error, gzip.BadGzipFile):
            raise self.damaged("it cannot be unpacked") from None
        except OSError as error:
            raise _unreadable(self.path, error) from error
        if (checksum := _fields(held).get("sha256")) is None:
            raise self.damaged("it does not end with its checksum, so it may be cut short")
        if checksum != digest.hexdigest():
            raise self.damaged("its checksum does not match")

    def damaged(self, how: str) -> InvalidInput:
        return InvalidInput(f"{self.path} is damaged: {how}. Copy or export it again.")

    def _check_header(self, line: str) -> None:
        header = _fields(line)
        version = header.get("version")
        if header.get("format") != _NAME or not isinstance(version, int):
            raise InvalidInput(
                f"{self.path} is not a Threadcrew archive. Make one with `threadcrew export`."
            )
        if version > FORMAT_VERSION:
            raise InvalidInput(newer_format(str(self.path), version))


@contextmanager
def reading(path: Path) -> Iterator[ArchiveFile]:
    if path.exists() and not path.is_file():
        raise InvalidInput(f"{path} is not a regular file. Name a file that `export` wrote.")
    try:
        file = path.open("rb")
    except OSError as error:
        raise _unreadable(path, error) from error
    with file:
        yield ArchiveFile(path, file)


def _unreadable(path: Path, error: OSError) -> InvalidInput:
    return InvalidInput(f"Cannot read {path}: {error.strerror}. Check its name and permissions.")


def _fields(line: str) -> dict[str, object]:
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}
