"""Bytes as text, with the encoding's name as Python takes it."""

import codecs
import re

_SAMPLE_BYTES = 200_000
# What spreadsheets save in. Among all encodings, a short file fits too many.
_LATIN = ["cp1252", "cp1250", "cp1254"]
_LEGACY = [*_LATIN, "cp1251", "cp1253", "cp932", "gb18030", "cp949", "big5"]


def decoded(content: bytes) -> tuple[str, str] | None:
    """None if it is not text."""
    marks = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", b"\xfe\xff": "utf-16"}
    encoding = next((name for mark, name in marks.items() if content.startswith(mark)), "utf-8")
    try:
        text = content.decode(encoding)
        if text.count("\0") * 10 < len(text):
            return text, encoding
    except UnicodeDecodeError:
        pass
    return _guessed(content)


def _guessed(content: bytes) -> tuple[str, str] | None:
    from charset_normalizer import from_bytes

    if b"\0" in content[:100]:
        matches = from_bytes(content[:_SAMPLE_BYTES], cp_isolation=["utf_16_le", "utf_16_be"])
    else:
        telling = b"\n".join(dict.fromkeys(ln for ln in content.splitlines() if not ln.isascii()))
        sample = (
            telling[: telling.rfind(b"\n", 0, _SAMPLE_BYTES)]
            if len(telling) > _SAMPLE_BYTES
            else telling
        )
        is_latin = _is_latin(sample)
        matches = from_bytes(sample, cp_isolation=_LATIN if is_latin else _LEGACY)
        has_only_signs = not re.search(rb"[A-Za-z][\x80-\xff]|[\x80-\xff][A-Za-z]", sample)
        if is_latin and (has_only_signs or not matches):
            return content.decode("cp1252", errors="replace"), "cp1252"
    if (best := matches.best()) is None:
        return None
    # Where Western European reads as cleanly as the best guess, it is by far the likelier.
    close = [
        each
        for each in matches
        if each.chaos <= best.chaos and each.multi_byte_usage >= best.multi_byte_usage
    ]
    is_western = any("cp1252" in each.could_be_from_charset for each in close)
    encoding = "cp1252" if is_western and best.encoding in _LATIN else best.encoding
    return content.decode(encoding, errors="replace"), encoding


def _is_latin(sample: bytes) -> bool:
    """`Köln` and `£5` are valid in East Asian encodings too, but are mostly ASCII."""
    words = {word for word in re.findall(rb"[@-\xff]+", sample) if not word.isascii()}
    dense = [w for w in words if sum(byte > 127 for byte in w) >= max(2, len(w) / 2)]
    return 2 * len(dense) < len(words)
