"""`preview-files FROM TO PATH...` describes each file, as `NUMBER.txt` and `NUMBER.picture`."""

import os
import warnings
from pathlib import Path

from .documents import describe

MAX_CHARACTERS = 6000
_CUT = "\n[... the preview is cut here ...]"


def main(arguments: list[str]) -> None:
    warnings.simplefilter("ignore")
    uploads, results, *paths = arguments
    folder = Path(results).resolve()
    folder.mkdir()
    os.chdir(uploads)
    for number, path in enumerate(paths):
        try:
            text = describe(Path(path), picture=Path(folder, f"{number}.picture"))
        except Exception as error:
            cause = f"{type(error).__name__}: {str(error).strip()[:300]}"
            text = f"It could not be read, and may be damaged or locked ({cause})."
        if len(text) > MAX_CHARACTERS:
            text = text[: MAX_CHARACTERS - len(_CUT)] + _CUT
        Path(folder, f"{number}.txt").write_bytes(text.encode(errors="replace"))
