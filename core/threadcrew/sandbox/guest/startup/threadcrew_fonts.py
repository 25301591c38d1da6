"""The fonts that come with the office packages, for what a text's own font lacks."""

import re
from functools import cache
from pathlib import Path

FONTS = Path("/opt/office/fonts")

# Japan, Korea and China draw the same Han characters differently. A collection has a face for each.
_FACES = ((re.compile("[\u3040-\u30ff]"), 0), (re.compile("[\uac00-\ud7af]"), 1))
_CHINESE_FACE = 2


def fallbacks(text: str) -> list[tuple[Path, int]]:
    """Files in the order in which to try them, each with the face to use."""
    face = next((face for script, face in _FACES if script.search(text)), _CHINESE_FACE)
    return [(path, face if path.suffix == ".ttc" else 0) for path in _files()]


@cache
def _files() -> list[Path]:
    # The collection is first, as it has the punctuation that goes with its scripts.
    return sorted(
        (path for path in FONTS.glob("Noto*") if "Italic" not in path.name),
        key=lambda path: (path.suffix != ".ttc", "Emoji" in path.name, path.name),
    )
