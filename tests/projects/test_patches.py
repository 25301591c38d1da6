"""Real git judges each patch."""

import random

from tests.support.projects import applied, git, read
from threadcrew.files import patches
from threadcrew.files.patches import file_patch

LINES = b"".join(b"line %d\n" % number for number in range(40))
CHANGES = {
    "edited.py": (LINES, LINES.replace(b"line 3\n", b"").replace(b"line 30", b"thirty")),
    "new/deep/file.py": (None, b"x = 1\n"),
    "gone.py": (LINES, None),
    "new_and_empty.py": (None, b""),
    "gone_and_empty.py": (b"", None),
    "emptied.py": (b"a\n", b""),
    "filled.py": (b"", b"a"),
    "gains_an_end.txt": (b"a\nb", b"a\nb\n"),
    "loses_its_end.txt": (b"a\nb\n", b"a\nb"),
    "never_had_one.txt": (b"a\nb", b"A\nb"),
    "windows.bat": (b"a\r\nb\r\nc\r\n", b"a\r\nB\r\nc\r\n"),
    "to_unix.txt": (b"a\r\nb\r\n", b"a\nb\n"),
    "old_mac.txt": (b"a\rb\r", b"a\rc\r"),
    "latin.txt": (b"caf\xe9\n\x0c\x85\n", b"th\xe9\n\x0c\x85\n"),
    "utf16.txt": ("a\n".encode("utf-16"), "b\n".encode("utf-16")),
    "like_a_patch.txt": (b"-- a\n@@ -1 +1 @@\n", b"++ b\n@@ -1 +1 @@\n\\ No newline\n"),
    "logo.png": (b"\x89PNG\0\1", random.Random(0).randbytes(500) + b"\0"),
    "new.bin": (None, b"\0"),
    "gone.bin": (b"\0\1", None),
    "my docs/read me.md": (b"a\n", b"b\n"),
    "my docs/b/new and empty": (None, b""),
    "my docs/a picture.bin": (b"\0", b"\0\0"),
    'größe "東京".py': (b"a\n", b"b\n"),
    "was_a_file": (b"a\n", None),
    "was_a_file/inner": (None, b"a\n"),
    "run.sh": (None, b"#!/bin/sh\n"),
}


def side(changes, which):
    return {path: both[which] for path, both in changes.items() if both[which] is not None}


def patch_of(changes):
    return b"".join(file_patch(path, *both) for path, both in sorted(changes.items()))


def test_every_kind_of_change_applies_to_the_byte(tmp_path):
    assert applied(patch_of(CHANGES), side(CHANGES, 0), tmp_path) == side(CHANGES, 1)
    assert (tmp_path / "run.sh").stat().st_mode & 0o100


def test_random_edits_apply_and_can_be_undone(tmp_path, monkeypatch):
    monkeypatch.setattr(patches, "MAX_TEXT_BYTES", 90)
    dice, pieces = random.Random(1), [b"a\n", b"b\n", b"\n", b"c\r\n", b"\r", b" ", b"\xff", b"-"]
    texts = (b"".join(dice.choices(pieces, k=dice.randrange(70))) for _ in iter(int, 1))
    changes = {f"{number}.txt": (next(texts), next(texts) + b"!") for number in range(200)}
    assert applied(patch_of(changes), side(changes, 0), tmp_path) == side(changes, 1)
    git(tmp_path, "apply", "--reverse", given=patch_of(changes))
    assert read(tmp_path) == side(changes, 0)
