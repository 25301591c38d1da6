"""Bytes as text, with the encoding's name as Python takes it."""

import codecs

_SAMPLE_BYTES = 200_000
# What spreadsheets save in. Among all encodings, a short file fits too many.
_LEGACY = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp932", "gb18030", "cp949", "big5"]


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
        telling = b"\n".join(line for line in content.splitlines() if not line.isascii())
        sample = (
            telling[: telling.rfind(b"\n", 0, _SAMPLE_BYTES)]
            if len(telling) > _SAMPLE_BYTES
            else telling
        )
        matches = from_bytes(sample, cp_isolation=_LEGACY)
    if (best := matches.best()) is None:
        return None
    # Where Western European reads as cleanly as the best guess, it is by far the likelier.
    close = [
        each
        for each in matches
        if each.chaos <= best.chaos and each.multi_byte_usage >= best.multi_byte_usage
    ]
    is_western = any("cp1252" in each.could_be_from_charset for each in close)
    encoding = (
        "cp1252"
        if is_western and best.encoding in ("cp1250", "cp1254", "cp1252")
        else best.encoding
    )
    return content.decode(encoding, errors="replace"), encoding
