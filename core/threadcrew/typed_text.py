"""Text as people save and type it: encodings, letter case, and what word processors slip in."""

import codecs
import functools
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from threadcrew.errors import SetupError

MAX_FILE_BYTES = 1_000_000
CURLY_QUOTES = "\u2018\u2019\u201a\u201c\u201d\u201e\u00ab\u00bb"
ODD_SPACES = "\u00a0\u2002\u2003\u2007\u2009\u200b\u202f\u2060\u3000\ufeff"
UNDECODED = "\ufffd"
SAVE_AS_UTF8 = "Save the file as UTF-8."


def as_text(content: bytes) -> str | None:
    """The content as text with Unix line ends, or None if it is not text."""
    utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if utf16 else "utf-8-sig", errors="replace")
    return None if "\0" in text else text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    """A file's text, with `UNDECODED` for each byte that is not UTF-8."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise SetupError(f"{path}: cannot be read: {error.strerror}.") from None
    if len(content) > MAX_FILE_BYTES:
        raise SetupError(f"{path}: is over the limit of {MAX_FILE_BYTES:,} bytes. Shorten it.")
    if (text := as_text(content)) is None:
        raise SetupError(f"{path}: is not text in a known encoding. {SAVE_AS_UTF8}")
    return text


def read_exact_text(path: Path) -> str:
    """A file's text, which must decode to the last byte."""
    text = read_text(path)
    if UNDECODED in text:
        line = line_at(text, text.index(UNDECODED))
        raise SetupError(f"{path}:{line}: a character here is not UTF-8. {SAVE_AS_UTF8}")
    return text


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def tidy(word: str) -> str:
    """A name or a value without the stray spaces and the curly quotes around it."""
    spaces = " \t\r\n" + ODD_SPACES
    word = word.strip(spaces)
    if len(word) > 1 and word[0] in CURLY_QUOTES and word[-1] in CURLY_QUOTES:
        word = word[1:-1].strip(spaces)
    return re.sub(f"[{ODD_SPACES}]", " ", word)


def spelled(word: str, known: Iterable[str]) -> str | None:
    """The known word that this is, whatever its letter case and its separators."""
    return next((each for each in known if _letters(each) == _letters(word)), None)


@functools.lru_cache(maxsize=1024)  # Each key of a team file is compared with every known one.
def _letters(word: str) -> str:
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", tidy(word))).casefold()
