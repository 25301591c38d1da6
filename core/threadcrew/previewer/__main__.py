"""Describes files of one folder into another, as `NUMBER.txt` and `NUMBER.picture`."""

import os
import sys
import warnings
from pathlib import Path

from .documents import describe

MAX_CHARACTERS = 6000

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    uploads, results, *paths = sys.argv[1:]
    folder = Path(results).resolve()
    folder.mkdir()
    sys.path[:] = [str(Path(entry).resolve()) for entry in sys.path]
    os.chdir(uploads)
    for number, path in enumerate(paths):
        try:
            text = describe(Path(path), picture=Path(folder, f"{number}.picture"))
        except Exception as error:
            cause = f"{type(error).__name__}: {str(error).strip()[:300]}"
            text = f"It could not be read, and may be damaged or locked ({cause})."
        Path(folder, f"{number}.txt").write_bytes(text[:MAX_CHARACTERS].encode(errors="replace"))
