"""Bytes as text, with the encoding's name as Python takes it."""

import codecs
import re

_SAMPLE_BYTES = 200_000
# What spreadsheets save in. Among all encodings, a short file fits too many.
_LATIN = ["cp1252", "cp1250", "cp1254"]
_LEGACY = [*_LATIN, "cp1251", "cp1253", "cp932", "gb18030", "cp949", "big5"]
# How words look when they are read as Western, in ways that Western words do not.
_CENTRAL = re.compile(
    r"""
      [a-zà-ÿ][³¹¿][a-zà-ÿ] | [a-z]{3}[³¹] | ^[³¯][a-zà-ÿ]{2} | £[óaeouy]  # Polish: Bia³ystok
    | [\x8c\x9c][^uinds] | ñ[^aeiouáéíó] | [io]æ$                          # Gdañsk, Modriæ
    | [ìù][a-z] | è[aeiouáíýk] | ø[íáì\x9a] | ^[pt]øe | [\x8d\x8f\x9d]     # Czech: mìsto, Jiøí
    | [íáý].*[øìù] | [\x8a\x8e\x9a\x9e].*[èøìù]
    | õ(?!e) | [áéöóí].*õ | [áöóí].*û | û.*[áöóí]                          # Hungarian: Gyõr
    | [ªº][a-z]{2} | ã[^oes]                                               # Romanian: Braºov
    """,
    re.VERBOSE,
)
_TURKISH = re.compile("[ýþð]")  # Iðdýr. Czech and Icelandic have these too, but with:
_NOT_TURKISH = re.compile("[áéíóúæøìèù\x9a\x9e]")
_CENTRAL_SHARE, _TURKISH_SHARE = 0.05, 0.25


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
        if _is_latin(sample):
            encoding = _which_latin(sample)
            return content.decode(encoding, errors="replace"), encoding
        matches = from_bytes(sample, cp_isolation=_LEGACY)
    if (best := matches.best()) is None:
        return None
    encoding = _which_latin(content[:_SAMPLE_BYTES]) if best.encoding in _LATIN else best.encoding
    return content.decode(encoding, errors="replace"), encoding


def _which_latin(sample: bytes) -> str:
    """They differ in a few letters, too few for a detector. Western is by far the likeliest."""
    words = set(re.findall(r"[A-Za-z\x80-\xff]+", sample.decode("latin-1")))
    accented = [word.lower() for word in words if not word.isascii()]
    central, turkish, not_turkish = (
        sum(bool(sign.search(word)) for word in accented)
        for sign in (_CENTRAL, _TURKISH, _NOT_TURKISH)
    )
    if turkish > max(len(accented) * _TURKISH_SHARE, central, 3 * not_turkish):
        return "cp1254"
    return "cp1250" if central > len(accented) * _CENTRAL_SHARE else "cp1252"


def _is_latin(sample: bytes) -> bool:
    """`Köln` and `£5` are valid in East Asian encodings too, but are mostly ASCII."""
    words = {word for word in re.findall(rb"[@-\xff]+", sample) if not word.isascii()}
    dense = [w for w in words if sum(byte > 127 for byte in w) >= max(2, len(w) / 2)]
    return 2 * len(dense) < len(words)
