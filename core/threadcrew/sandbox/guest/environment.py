"""The environment variables and the home folder that a command finds."""

import math
import os
from pathlib import Path

GUEST = Path(__file__).parent
FONT_CACHE = Path("/opt/sandbox/matplotlib")
HOME = Path("/tmp")

# Left alone, numerical libraries start a thread, with its buffers, for each core of the host.
THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "PYTHON_CPU_COUNT")


def prepare_environment(cpus: float) -> dict[str, str]:
    """What the runner inherits comes from the image or from our own arguments, never the host."""
    return {
        **os.environ,
        **dict.fromkeys(THREAD_COUNTS, str(math.ceil(cpus))),
        "PATH": f"{GUEST / 'bin'}:{os.environ['PATH']}",
        "HOME": str(HOME),
        "USER": "nobody",
        "LANG": "C.UTF-8",
        "NO_COLOR": "1",
        "PYTHONPATH": str(GUEST / "startup"),
        "PYTHONUNBUFFERED": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
        "MPLBACKEND": "Agg",
        "MPLCONFIGDIR": str(_matplotlib_folder()),
    }


def _matplotlib_folder() -> Path:
    """Matplotlib ignores a font cache in a folder that it cannot write to."""
    folder = HOME / ".matplotlib"
    folder.mkdir()
    for cache in FONT_CACHE.glob("fontlist-*.json"):
        (folder / cache.name).symlink_to(cache)
    return folder
