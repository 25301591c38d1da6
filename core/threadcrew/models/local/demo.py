"""The model that the demo uses when none is configured."""

from pathlib import Path

from threadcrew.models.local.cache import HubModel
from threadcrew.models.local.extra import require_local_extra
from threadcrew.models.local.find import PREFIX, find_gguf
from threadcrew.progress import Progress
from threadcrew.settings import Settings

FIRST_CHOICE = "Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF"
SECOND_CHOICE = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


def choose_demo_model(progress: Progress, cache_dir: Path | None = None) -> str:
    """Blocks until a demo model is in the cache, and returns its `local/…` name."""
    require_local_extra()
    cache_dir = cache_dir or Settings().cache_dir
    progress.note(
        "No model is configured, so a small demo model will run on this machine. It is slow and "
        "makes mistakes; set THREADCREW_MODEL to use a stronger one."
    )
    cached = (name for name in (FIRST_CHOICE, SECOND_CHOICE) if HubModel(name).cached(cache_dir))
    repository = next(cached, None) or _fetch_either(cache_dir, progress)
    progress.note(f"The demo model is {repository}.")
    return PREFIX + repository


def _fetch_either(cache_dir: Path, progress: Progress) -> str:
    from threadcrew.models.local.hub import NotServed  # Slow to import, and needs the extra.

    try:
        find_gguf(PREFIX + FIRST_CHOICE, cache_dir, progress)
    except NotServed:
        progress.note(f"The hub does not serve {FIRST_CHOICE} here. Taking {SECOND_CHOICE}.")
        find_gguf(PREFIX + SECOND_CHOICE, cache_dir, progress)
        return SECOND_CHOICE
    return FIRST_CHOICE
