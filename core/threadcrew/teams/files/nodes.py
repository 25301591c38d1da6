"""Reads nodes as the types that a model's fields declare, and collects every mistake.

The field decides what a value is, not YAML, so `name: no` and `output: 1.10` stay text.
"""

import difflib
import json
import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple, NoReturn, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from threadcrew.errors import SetupError
from threadcrew.teams.files.document import CURLY, ODD_SPACE, is_blank, is_plain, line_of, walk
from threadcrew.text import suggestion
from threadcrew.typed_text import CURLY_QUOTES, ODD_SPACES, spelled, tidy
from threadcrew.validation import (
    NUMBER,
    TRUE_OR_FALSE,
    WHOLE_NUMBER,
    bare,
    in_plain_words,
    is_optional,
)

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)
Read = Callable[[Node, str], T]
"""Reads a node. The string is the key that it is under, for messages."""

TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?([eE][+-]?[0-9]{1,2})?")
# Curly quotes around the whole value, or one left open where a comma cut the value short.
_CURLY_QUOTED = re.compile(f"[{CURLY_QUOTES}](.*[{CURLY_QUOTES}]|[^{CURLY_QUOTES}]*)", re.DOTALL)


class Unreadable(Exception):
    """This node has no value. The reason is among the reader's problems."""


class Entry(NamedTuple):
    key: Node
    value: Node


class NodeReader:
    """Subclasses say which keys hold prose, which are refused, and how else keys are spelt."""

    prose: Collection[str] = ()
    refused: Mapping[str, str] = {}
    spellings: Mapping[str, str] = {}

    def __init__(self) -> None:
        self.problems: list[tuple[int, str]] = []

    def report(self, node: Node, problem: str) -> None:
        self.problems.append((line_of(node), problem))

    def mistakes_in(self, path: Path) -> SetupError:
        problems = sorted(set(self.problems))
        return SetupError("\n".join(f"{path}:{line}: {text}" for line, text in problems))

    def fail(self, node: Node, problem: str) -> NoReturn:
        self.report(node, problem)
        raise Unreadable

    def model(
        self,
        node: Node,
        subject: str,
        model: type[M],
        readers: Mapping[str, Read[Any]] = {},
        finish: Callable[[dict[str, Any]], dict[str, Any]] = dict,
    ) -> M:
        """`readers` replace or add to the fields' own, and `finish` adjusts what they read."""
        fields = {name: self._reader(each.annotation) for name, each in model.model_fields.items()}
        before = len(self.problems)
        entries, values = self.fields(node, subject, {**fields, **readers})
        is_whole = len(self.problems) == before
        return self.validated(node, model, finish(values), entries, is_whole=is_whole)

    def validated(
        self,
        node: Node,
        model: type[M],
        values: Mapping[str, Any],
        entries: Mapping[str, Entry] = {},
        *,
        is_whole: bool = True,
    ) -> M:
        """Unless the values are whole, what may only follow from a missing one is not reported."""
        try:
            made = model.model_validate(values)
        except ValidationError as invalid:
            for error in invalid.errors():
                if error["loc"] and (is_whole or error["loc"][0] in values):
                    name = str(error["loc"][0])
                    at = entries[name].key if name in entries else node
                    self.report(at, in_plain_words(name, error))
                elif is_whole:
                    self._report_conflicts(str(error["ctx"]["error"]), node, entries)
            raise Unreadable from None
        if not is_whole:
            raise Unreadable
        return made

    def fields(
        self, node: Node, subject: str, readers: Mapping[str, Read[Any]]
    ) -> tuple[dict[str, Entry], dict[str, Any]]:
        """The known keys' entries, and the values of those that could be read."""
        known = [name for name in readers if name not in self.refused]
        entries: dict[str, Entry] = {}
        values: dict[str, Any] = {}
        for entry in self._entries(node, subject):
            name = spelled(entry.key.value, [*known, *self.spellings]) or ""
            name = self.spellings.get(name, name)
            if name not in known:
                self.report(entry.key, self.unknown_key(entry.key.value, known))
            elif self._is_first(entry, name, entries):
                with suppress(Unreadable):
                    values[name] = readers[name](entry.value, name)
        return entries, values

    def unknown_key(self, key: str, known: Collection[str]) -> str:
        if refused := spelled(key, self.refused):
            return f"{refused} {self.refused[refused]}"
        if key.isdigit():
            return f"a comma splits the number before {key}. Write it without one."
        if re.match(r"\w+:", key):
            return f"{key!r} needs a space after its colon."
        nearest = difflib.get_close_matches(key.casefold(), known, n=1)
        advice = "" if nearest else " Check its indentation."
        return f"{key!r} is not a key here.{advice} {suggestion(key, known)}"

    def items(self, node: Node, subject: str, read: Read[T]) -> tuple[T, ...]:
        if not isinstance(node, SequenceNode):
            self.fail(node, f"{subject} must be a list: [a, b], or lines that start with '- '.")
        values = []
        for item in node.value:
            with suppress(Unreadable):
                values.append(read(item, subject))
        if len(values) < len(node.value):
            raise Unreadable
        return tuple(values)

    def mapping(self, node: Node, subject: str, read: Read[T]) -> dict[str, T]:
        """A mapping whose keys are the author's own."""
        entries: dict[str, Entry] = {}
        values = {}
        for entry in self._entries(node, subject):
            with suppress(Unreadable):
                if self._is_first(entry, name := self._verbatim(entry.key, subject), entries):
                    values[name] = read(entry.value, subject)
        if len(values) < len(node.value):
            raise Unreadable
        return values

    def text(self, node: Node, subject: str) -> str:
        if not isinstance(node, ScalarNode):
            advice = "If it is text with a colon or brackets, put it in quotes."
            self.fail(node, f"{subject} must be a single value. {advice}")
        if is_blank(node):
            self.fail(node, f"{subject} has no value. Give it one, or remove the line.")
        return self._verbatim(node, subject) if subject in self.prose else tidy(node.value)

    def choice(self, node: Node, subject: str, choices: Collection[str]) -> str:
        word = self.text(node, subject)
        if not (chosen := spelled(word, choices)):
            self.fail(node, f"{subject} cannot be {word!r}. {suggestion(word, choices)}")
        return chosen

    def _reader(self, annotation: Any) -> Read[Any]:
        def read(node: Node, subject: str) -> Any:
            may_be_blank = bare(annotation) is str  # A blank `allowed:` must not mean anyone.
            if is_optional(annotation) and (is_null(node) or (may_be_blank and is_blank(node))):
                return None
            return self._value(node, subject, bare(annotation))

        return read

    def _value(self, node: Node, subject: str, kind: Any) -> Any:
        origin, arguments = get_origin(kind), get_args(kind)
        if origin is tuple:
            return self.items(node, subject, self._reader(arguments[0]))
        if origin is dict:
            return self.mapping(node, subject, self._json)
        if kind is bool or arguments == (True,):
            if (truth := TRUTH.get(self.text(node, subject).casefold())) is None:
                self.fail(node, f"{subject} {TRUE_OR_FALSE}")
            return truth
        if origin is Literal:
            return self.choice(node, subject, arguments)
        if kind in (int, float):
            # Pydantic would read 200.000 as 200, and refuse full-width digits.
            with suppress(ValueError, OverflowError):
                if math.isfinite(number := kind(self.text(node, subject))):
                    return number
            self.fail(node, f"{subject} {WHOLE_NUMBER if kind is int else NUMBER}")
        return self.text(node, subject) if kind is str else self.model(node, subject, kind)

    def _json(self, node: Node, subject: str) -> Any:
        """Where no field gives a type, JSON's rules do: `no` and `2024-01-01` are text."""
        if isinstance(node, MappingNode):
            return self.mapping(node, subject, self._json)
        if isinstance(node, SequenceNode):
            return list(self.items(node, subject, self._json))
        if is_null(node) or is_blank(node):
            return None
        word = node.value.lower()
        if is_plain(node) and (word in ("true", "false") or _JSON_NUMBER.fullmatch(word)):
            return json.loads(word)
        return self._verbatim(node, subject)

    def _verbatim(self, node: Node, subject: str) -> str:
        """Text that is never altered, so whatever looks like a slip is sent back instead."""
        text: str = node.value
        if not is_plain(node):
            return text
        if _CURLY_QUOTED.fullmatch(text):
            self.fail(node, f"{subject}: {CURLY}")
        if any(char in ODD_SPACES for char in (text if subject == "command" else text[-1:])):
            self.fail(node, f"{subject}: {ODD_SPACE}")
        if re.compile(r" #\w").match(node.end_mark.buffer or "", node.end_mark.pointer):
            self.fail(node, f"{subject} is cut short at #, which starts a comment. Quote the text.")
        return text

    def _entries(self, node: Node, subject: str) -> Iterator[Entry]:
        if not isinstance(node, MappingNode):
            self.fail(node, f"{subject} must hold `key: value` lines, indented alike.")
        for key, value in node.value:
            if isinstance(key, ScalarNode):
                yield Entry(key, value)
            else:
                self.report(key, "a key must be a word. If this is text, put it in quotes.")

    def _is_first(self, entry: Entry, name: str, seen: dict[str, Entry]) -> bool:
        first = seen.setdefault(name, entry)
        if first is not entry:
            self.report(entry.key, f"{name} is already set on line {line_of(first.key)}. Keep one.")
        return first is entry

    def _report_conflicts(self, conflicts: str, node: Node, entries: Mapping[str, Entry]) -> None:
        """Each line starts with its field, and may quote the value at fault."""
        for conflict in conflicts.splitlines():
            if not (entry := entries.get(conflict.partition(":")[0])):
                self.report(node, conflict)
                continue
            claim = conflict.partition(". ")[0]
            scalars = (each for each, _ in walk(entry.value) if isinstance(each, ScalarNode))
            quoted = [each for each in scalars if repr(each.value).casefold() in claim.casefold()]
            self.report(quoted[-1] if quoted else entry.key, conflict)


def is_null(node: Node) -> bool:
    return is_plain(node) and node.value.casefold() in ("null", "~")


def find(node: Node, *names: str) -> Node | None:
    """The value of the first of these keys in a mapping, however it is spelt."""
    for key, value in node.value if isinstance(node, MappingNode) else ():
        if isinstance(key, ScalarNode) and spelled(key.value, names):
            return value  # type: ignore[no-any-return]
    return None
