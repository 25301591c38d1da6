"""The kinds of value that settings take."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from threadcrew.typed_text import tidy


def _split_at_commas(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return [name for part in value.split(",") if (name := tidy(part))]


def _expand_home(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError("it starts with ~ but names no user. Write ~/ or a full path.") from None


Names = Annotated[tuple[str, ...], BeforeValidator(_split_at_commas)]
Folder = Annotated[Path, AfterValidator(_expand_home)]
Amount = Annotated[float, Field(gt=0, allow_inf_nan=False)]
