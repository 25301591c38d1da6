"""The three places that settings are typed in, each read as names, values and their origins."""

import difflib
import io
import os
import re
import tomllib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dotenv.parser import parse_stream
from dotenv.variables import parse_variables

from threadcrew.errors import SetupError
from threadcrew.typed_text import (
    CURLY_QUOTES,
    ODD_SPACES,
    line_at,
    read_exact_text,
    read_text,
    tidy,
)

PREFIX = "THREADCREW_"
NESTING = "__"
ARGUMENTS = "Settings()"

_OUR_LINE = re.compile(rf"^[^#=\n]*?({PREFIX}\w*)", re.IGNORECASE | re.MULTILINE)
_TOML_CAUSES = (
    ("^```", "it is a Markdown code fence. Remove it."),
    (f"[{CURLY_QUOTES}]", 'it has curly quotes. Use straight ones (").'),
    (f"[{ODD_SPACES}]", "it has a non-breaking or invisible space. Retype it."),
    (r"=\s*(True|False|TRUE|FALSE)\b", "true and false are written in lower case."),
    (r'"[^"]*\\', "a backslash in double quotes is an escape. Use single quotes."),
    ("", 'write name = "value", once for each name, with text in straight quotes.'),
)


@dataclass(frozen=True)
class Entry:
    """One value, under the names that lead to it: `("ceilings", "usd")`."""

    path: tuple[str, ...]
    value: Any = field(repr=False)
    origin: str
    variable: str | None = None
    """Its name as typed, if it is a variable."""

    @property
    def is_exact(self) -> bool:
        """Whether to take it to the letter: it is from a program, or is to be passed on to one."""
        return self.origin == ARGUMENTS or self.path[-2:-1] in [("env",), ("headers",)]

    @property
    def is_empty(self) -> bool:
        return isinstance(self.value, str) and not tidy(self.value) and not self.is_exact

    def describe(self, path: tuple[str, ...]) -> str:
        return self.variable if self.variable and path == self.path else ".".join(path)


def arguments(given: dict[str, Any]) -> list[Entry]:
    return [Entry(path, value, ARGUMENTS) for path, value in _leaves(given)]


def environment_variables() -> list[Entry]:
    return [_variable(name, value, "the environment") for name, value in os.environ.items()]


def dotenv_variables(path: Path) -> list[Entry]:
    """Every variable in the file. A line that cannot be read matters only if it is ours."""
    if not path.exists() or path.is_dir():  # Some people call their virtual environment `.env`.
        return []
    entries, problems, earlier = [], [], dict[str, str]()
    for binding in parse_stream(io.StringIO(read_text(path))):
        typed, first_line = binding.original
        if binding.key and binding.value is not None:
            known = {**earlier, **os.environ}
            value = "".join(part.resolve(known) for part in parse_variables(binding.value))
            earlier[binding.key] = value
            line = first_line + line_at(typed, len(typed) - len(typed.lstrip())) - 1
            entries.append(_variable(tidy(binding.key), value, f"{path}:{line}"))
        elif ours := _OUR_LINE.search(typed):
            line = first_line + line_at(typed, ours.start(1)) - 1
            problems.append(
                f"{path}:{line}: {ours[1]} cannot be read. Write it as NAME=value, and close "
                "every quote on and above this line."
            )
    if problems:
        raise SetupError("\n".join(problems))
    return entries


def is_ours(entry: Entry, settings: Collection[str]) -> bool:
    """Whether it has our prefix, or is a setting's name with the prefix misspelt."""
    name = (entry.variable or "").upper()
    prefixes = [name.removesuffix(each) for each in map(str.upper, settings) if name.endswith(each)]
    return name.startswith(PREFIX) or bool(difflib.get_close_matches(PREFIX, prefixes, cutoff=0.85))


def toml_entries(path: Path) -> list[Entry]:
    if not path.exists():
        return []
    text = read_exact_text(path)
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        lines = text.rstrip("\n").split("\n")
        position = re.search(r"at line (\d+)", str(error))
        line = min(int(position[1]), len(lines)) if position else len(lines)
        cause = next(cause for sign, cause in _TOML_CAUSES if re.search(sign, lines[line - 1]))
        raise SetupError(f"{path}:{line}: this line is not valid TOML: {cause}") from None
    return [
        Entry(_without_our_name(keys), value, f"{path}:{_line_of(keys, text)}")
        for keys, value in _leaves(table)
        if _without_our_name(keys)
    ]


def _leaves(table: dict[str, Any]) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in table.items():
        if isinstance(value, dict) and value:
            yield from (((key, *path), leaf) for path, leaf in _leaves(value))
        else:
            yield (key,), value


def _variable(name: str, value: str, origin: str) -> Entry:
    return Entry(tuple(_unprefixed(name).split(NESTING)), value, origin, variable=name)


def _unprefixed(name: str) -> str:
    return name[len(PREFIX) :] if name.upper().startswith(PREFIX) else name


def _without_our_name(keys: tuple[str, ...]) -> tuple[str, ...]:
    """People repeat it from the variables, as a `[threadcrew]` table or as the prefix."""
    if keys[0].strip().lower() == "threadcrew":
        keys = keys[1:]
    return (*_unprefixed(keys[0]).split(NESTING), *keys[1:]) if keys else ()


def _line_of(keys: tuple[str, ...], text: str) -> int:
    """tomllib keeps no positions, so each key is looked for after the one that holds it."""
    position = 0
    for key in keys:
        as_a_key = rf"""^(?![ \t]*#).*?(?<![\w-])({re.escape(key)})["']?\s*[=.\]]"""
        line_start = text.rfind("\n", 0, position) + 1
        if found := re.compile(as_a_key, re.MULTILINE).search(text, line_start):
            position = found.start(1)
    return line_at(text, position)
