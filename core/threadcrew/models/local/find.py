"""From a `local/…` name to a GGUF file on this machine."""

import re
from pathlib import Path

from threadcrew.models.interface import ModelError
from threadcrew.models.local.cache import HubModel
from threadcrew.models.local.extra import require_local_extra
from threadcrew.progress import Progress

PREFIX = "local/"
HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?::([\w.-]+))?", re.ASCII)


def find_gguf(name: str, cache_dir: Path, progress: Progress) -> Path:
    """Blocks while the model is downloaded and converted, which happens once."""
    require_local_extra()
    source = name.removeprefix(PREFIX)
    if source.lower().endswith(".gguf"):
        return _own_file(Path(source).expanduser().absolute())
    if not (match := HUB_NAME.fullmatch(source)) or re.search(r"--|\.\.", source):
        raise ModelError(
            f"{name!r} names neither a GGUF file nor a hub repository. Write "
            "local/path/to/model.gguf, local/owner/repository or local/owner/repository:Q8_0."
        )
    model = HubModel(match[1], match[2].upper() if match[2] else None)
    if cached := model.cached(cache_dir):
        return cached
    from threadcrew.models.local.fetch import fetch  # Slow to import, and needs the extra.

    return fetch(model, cache_dir, progress)


def _own_file(path: Path) -> Path:
    try:
        with path.open("rb") as content:
            magic = content.read(4)
    except OSError as error:
        raise ModelError(
            f"Cannot read the model {path}: {error.strerror}. An absolute path has two slashes, "
            "as in local//models/name.gguf."
        ) from None
    if magic != b"GGUF":
        raise ModelError(f"{path} is not a GGUF file. Download it again, or name another model.")
    return path
