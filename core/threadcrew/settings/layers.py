"""Lays entries over one another as a model's values, and traces each mistake to its origin."""

import json
import logging
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, get_args, get_origin

from pydantic import BaseModel, ValidationError

from threadcrew.settings.sources import NESTING, PREFIX, Entry
from threadcrew.text import suggestion
from threadcrew.typed_text import CURLY_QUOTES, SAVE_AS_UTF8, UNDECODED, spelled, tidy
from threadcrew.validation import WHOLE_NUMBER, bare, in_plain_words

logger = logging.getLogger(__name__)


class _Mistake(Exception):
    """What is wrong with an entry, as the rest of a sentence that starts with its name."""


class _UnknownName(_Mistake):
    pass


class Layers:
    def __init__(self, model: type[BaseModel]) -> None:
        self.values: dict[str, Any] = {}
        self.problems: list[str] = []
        self._model = model
        self._entries: list[Entry] = []

    def add(self, entries: Iterable[Entry], *, only_warn_of_names: bool = False) -> None:
        """Later entries win. An empty value counts as not set."""
        for entry in entries:
            if entry.is_empty:
                continue
            try:
                path, kind = self._field(entry)
                value = entry.value if entry.is_exact else _as_meant(entry.value, kind)
                self._set(replace(entry, path=path, value=value))
            except _Mistake as mistake:
                problem = f"{entry.origin}: {entry.describe(entry.path)} {mistake}"
                if only_warn_of_names and isinstance(mistake, _UnknownName):
                    logger.warning("%s", problem)
                else:
                    self.problems.append(problem)

    def report(self, invalid: ValidationError) -> None:
        """Adds one problem for each entry at fault."""
        problems: dict[tuple[str, ...], str] = {}
        for error in invalid.errors():
            path = tuple(map(str, error["loc"]))
            entry = max(reversed(self._entries), key=lambda each: _shared(each.path, path))
            if not isinstance(entry.value, dict):
                path = path[: len(entry.path)]  # The rest is a list's index or a union's member.
            problem = f"{entry.origin}: {in_plain_words(entry.describe(path), error)}"
            problems.setdefault(path, problem)
        self.problems += problems.values()

    def _field(self, entry: Entry) -> tuple[tuple[str, ...], Any]:
        """The entry's path as the model spells it, and the type at its end."""
        path: list[str] = []
        kind: Any = self._model
        for typed in entry.path:
            if get_origin(kind) is dict:
                # Variables are upper case by habit, but a server's name is not.
                kind = bare(get_args(kind)[1])
                path.append(typed.lower() if entry.variable and _is_model(kind) else typed)
            elif not _is_model(kind):
                raise _Mistake(f"cannot be set: {'.'.join(path)} takes a single value.")
            elif name := spelled(typed, kind.model_fields):
                kind = bare(kind.model_fields[name].annotation)
                path.append(name)
            else:
                raise _UnknownName(f"is not a setting. {self._advice(entry, typed, path, kind)}")
        return tuple(path), kind

    def _advice(self, entry: Entry, typed: str, path: list[str], model: type[BaseModel]) -> str:
        if path and not entry.variable and spelled(typed, self._model.model_fields):
            return f"Move {typed} above the first [table]."
        advice = suggestion(typed, model.model_fields)
        for name in model.model_fields if entry.variable else ():
            advice = advice.replace(repr(name), repr(PREFIX + NESTING.join([*path, name]).upper()))
        return advice

    def _set(self, entry: Entry) -> None:
        file = entry.origin.rpartition(":")[0]
        for other in self._entries if file and not entry.variable else ():
            if other.path == entry.path and other.origin.startswith(file):
                raise _Mistake(f"is already set at {other.origin}. Keep one.")
        table = self.values
        for name in entry.path[:-1]:
            if not isinstance(table.get(name), dict):
                table[name] = {}
            table = table[name]
        table[entry.path[-1]] = entry.value
        self._entries.append(entry)


def _as_meant(value: Any, kind: Any) -> Any:
    # Left to pydantic, `8.000` would be eight and `true` would be one.
    if kind is int and (isinstance(value, bool | float) or "." in str(value)):
        raise _Mistake(WHOLE_NUMBER)
    if not isinstance(value, str):
        return value
    value = tidy(value)
    if UNDECODED in value:
        raise _Mistake(f"has a character that is not UTF-8. {SAVE_AS_UTF8}")
    if value[0] in CURLY_QUOTES or value[-1] in CURLY_QUOTES:
        raise _Mistake("has a curly quote at one end. Use straight quotes, or none.")
    if value.startswith(("[", "{")) and (get_origin(kind) is not None or _is_model(kind)):
        try:
            return json.loads(value)
        except ValueError:
            raise _Mistake('is not valid JSON. Write a list as a,b or as ["a", "b"].') from None
    return value


def _is_model(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, BaseModel)


def _shared(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    """How many names two paths start with in common."""
    pairs = list(zip(one, other, strict=False))
    return next((index for index, (a, b) in enumerate(pairs) if a != b), len(pairs))
