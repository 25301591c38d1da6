"""The kinds of value that settings take."""

import re
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field

from threadcrew.errors import InvalidInput
from threadcrew.typed_text import tidy
from threadcrew.zones import known_zone


def _split_at_commas(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return [name for part in value.split(",") if (name := tidy(part))]


def _expand_home(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError("it starts with ~ but names no user. Write ~/ or a full path.") from None


def _is_a_channel(channel: str) -> str:
    if not (re.fullmatch(r"[a-z][a-z0-9]*:\S{1,200}", channel) and channel.isprintable()):
        raise ValueError("write the platform and the channel's id, such as slack:C024BE91L.")
    return channel


_NAME_A_ZONE = "write a time zone's name, such as Europe/Berlin or UTC."


def _is_a_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise ValueError(_NAME_A_ZONE) from None


def _is_known_to_sandboxes(name: str) -> str:
    """A machine may have names of its own, such as `localtime`."""
    if not known_zone(name):
        raise ValueError(_NAME_A_ZONE)
    return name


Names = Annotated[tuple[str, ...], BeforeValidator(_split_at_commas)]
Folder = Annotated[Path, AfterValidator(_expand_home)]
ChannelId = Annotated[str, AfterValidator(_is_a_channel)]
ChannelIds = Annotated[tuple[ChannelId, ...], BeforeValidator(_split_at_commas)]
TimeZone = Annotated[str, AfterValidator(_is_a_zone)]
ClockZone = Annotated[str, AfterValidator(_is_known_to_sandboxes)]
Amount = Annotated[float, Field(gt=0, allow_inf_nan=False)]


def checked_channel(channel: str | None) -> str | None:
    try:
        return None if channel is None else _is_a_channel(channel)
    except ValueError:
        raise InvalidInput(
            "Write a channel as its platform and its ID, such as slack:C024BE91L."
        ) from None


def must_have_one_thing_to_do(task: str | None, team: str | None, recipe: str | None) -> None:
    if bool(task and task.strip()) == bool(recipe) or (recipe and team):
        raise ValueError("give either a task (with any team) or a recipe.")
