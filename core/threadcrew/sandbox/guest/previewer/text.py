"""Bytes as text, with the encoding's name as Python takes it."""

import codecs
import re
from itertools import islice

MAX_EXCERPT_CHARACTERS = 1500
_SAMPLE_BYTES = 200_000
_MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_LE: "utf-16", codecs.BOM_BE: "utf-16"}
# What spreadsheets save in, the likeliest first. Among all encodings, a short file fits too many.
_LATIN = ["cp1252", "cp1250", "cp1254"]
_LEGACY = [*_LATIN, "cp1251", "cp1253", "cp932", "gb18030", "cp949", "big5"]


def decoded(content: bytes) -> tuple[str, str] | None:
    """None if it is not text."""
    encoding = next((name for mark, name in _MARKS.items() if content.startswith(mark)), "utf-8")
    text = content.decode(encoding, errors="ignore")
    if len(text.encode(encoding)) == len(content) and text.count("\0") * 10 <= len(text):
        return text, encoding
    from charset_normalizer import from_bytes

    known, sample = ["utf_16_le", "utf_16_be"], content[:_SAMPLE_BYTES]
    if b"\0" not in content[:100]:
        first, *others = content.splitlines() or [b""]
        telling = dict.fromkeys(line for line in others if not line.isascii())
        known, sample = _LEGACY, b"\n".join([first, *list(telling)[:1000]])
    fits = [
        (match.chaos - match.coherence / 3, known.index(name), name)
        for match in from_bytes(sample, cp_isolation=known, threshold=0.5)
        for name in match.could_be_from_charset
    ]
    return (content.decode(min(fits)[2], errors="replace"), min(fits)[2]) if fits else None


def about_the_guess(text: str, encoding: str) -> list[str]:
    """No detector tells the Latin encodings apart for sure, but a reader of the words can."""
    if encoding.startswith("utf"):
        return []
    lines = islice((line for line in text.splitlines(keepends=True) if not line.isascii()), 1000)
    words = dict.fromkeys(re.findall(r"[^\0-@]{1,20}", "".join(lines)[:_SAMPLE_BYTES]))
    saved = [word.encode(encoding, errors="replace") for word in words if not word.isascii()]
    saved.sort(key=lambda word: -len({word.decode(each, errors="replace") for each in _LATIN}))
    readings: dict[str, str] = {}
    for each in (encoding, *_LATIN * (encoding in _LATIN)):
        readings.setdefault(b" ".join(saved[:4]).decode(each, errors="replace"), each)
    shown = "; ".join(f"{name} gives {reading!r}" for reading, name in readings.items())
    return [f"It is not Unicode. {encoding} is a guess, so change it if it looks wrong: {shown}."]
