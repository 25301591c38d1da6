"""Tells what a file is by its content, since a name often lies, and describes all but tables."""

import sqlite3
import tarfile
import zipfile
from contextlib import closing
from pathlib import Path

from . import archives, delimited, json_files, office, tables
from .text import MAX_EXCERPT_CHARACTERS, decoded

MAX_PICTURE_SIDE = 1568
MAX_PICTURE_BYTES = 3 * 2**20

_PICTURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"II*\0", b"MM\0*")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def describe(path: Path, picture: Path) -> str:
    content = path.read_bytes()
    if not content.strip():
        return "It is empty."
    if content.startswith(b"%PDF"):
        return _pdf(path)
    if content.startswith(_PICTURES) or content[8:12] == b"WEBP" or path.suffix.lower() == ".bmp":
        return _picture(path, picture)
    if content.startswith(b"SQLite format 3\0"):
        return _database(path)
    if content.startswith(_OLD_OFFICE):
        return tables.workbook(path)
    if content.startswith((b"PK\3\4", b"PK\5\6")):
        return _zip(path)
    if tarfile.is_tarfile(path) and content.strip(b"\0"):
        return archives.describe(path, is_zip=False)
    if (found := decoded(content)) is None:
        return "It is not text, and of no kind that is previewed."
    text, encoding = found
    if description := json_files.describe(path, text, encoding):
        return description
    if delimited.is_delimited(path, text):
        return tables.text_file(path, text, encoding)
    return f"Text in {encoding}. It begins:\n{text[:MAX_EXCERPT_CHARACTERS]}"


def _pdf(path: Path) -> str:
    from pypdf import PdfReader

    reader = PdfReader(path)
    if reader.is_encrypted and not reader.decrypt(""):
        return "A PDF that needs a password. Ask for a copy without one."
    text = "\n".join(page.extract_text() for page in reader.pages[:3]).strip()
    heading = f"A PDF of {len(reader.pages)} page(s)."
    if not text:
        return f"{heading} Its first pages hold no text. It may be a scan, which cannot be read."
    return (
        f"{heading} Read it with:\n"
        f"text = '\\n'.join(p.extract_text() for p in pypdf.PdfReader({str(path)!r}).pages)\n"
        f"It begins:\n{text[:MAX_EXCERPT_CHARACTERS]}"
    )


def _picture(path: Path, copy: Path) -> str:
    """Models get a fresh copy, which is small, upright and free of the camera's notes."""
    from PIL import Image, ImageOps

    with Image.open(path) as image:
        description = f"A {image.format} image of {image.width} by {image.height} pixels."
        image.thumbnail((MAX_PICTURE_SIDE, MAX_PICTURE_SIDE))
        upright = ImageOps.exif_transpose(image).convert("RGBA")
        flat = Image.new("RGB", upright.size, "white")
        flat.paste(upright, mask=upright)
        if image.format != "JPEG":
            flat.save(copy, "PNG")
        if image.format == "JPEG" or copy.stat().st_size > MAX_PICTURE_BYTES:
            flat.save(copy, "JPEG", quality=85)
    return description


def _database(path: Path) -> str:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as db:
        rows = db.execute("SELECT sql FROM sqlite_master WHERE type IN ('table', 'view')")
        return "A SQLite database:\n" + "\n".join(" ".join(sql.split()) for (sql,) in rows)


def _zip(path: Path) -> str:
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        if "xl/workbook.xml" in names:
            return tables.workbook(path)
        if "word/document.xml" in names:
            return office.word(archive)
        if "ppt/presentation.xml" in names:
            return office.powerpoint(archive)
    return archives.describe(path, is_zip=True)
