"""A file's YAML as a tree of nodes, which keep their lines and the text that was typed."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from threadcrew.errors import SetupError
from threadcrew.typed_text import CURLY_QUOTES, ODD_SPACES, line_at, read_exact_text

MAX_DEPTH = 40
MAX_VALUES = 10_000
MAX_CHARACTERS = 1_000_000

ODD_SPACE = "this line has a non-breaking or invisible space. Retype it with ordinary spaces."
CURLY = "curly quotes do not quote in YAML. Use straight ones (\" or ')."

_MERGE = "tag:yaml.org,2002:merge"
_SPACE_THAT_YAML_NEEDS = re.compile(rf"^ *(- +)*-?[{ODD_SPACES}]|^[ -]*\w+: *[{ODD_SPACES}]")
_CAUSES = (
    (re.compile("\t"), "this line has a tab. Use spaces."),
    (re.compile(f"[{ODD_SPACES}]"), ODD_SPACE),
    (re.compile(f"[:,[{{-] *[{CURLY_QUOTES}]"), CURLY),
    (re.compile(r"^[ -]*\w+:[^\s/]"), "a key's colon needs a space after it."),
    (re.compile(r"^[ -]*\w+ *="), "write `key: value`, with a colon instead of `=`."),
    (re.compile("^ *(```|[\u2022\u2013\u2014])"), "remove code fences, and start entries with -."),
)


class Contents(NamedTuple):
    """What a kind of file holds, for messages."""

    noun: str
    least: str


TEAM = Contents("team", "participants: [CodeGenAgent]")


class BadDocument(Exception):
    def __init__(self, line: int, cause: str) -> None:
        self.line, self.cause = line, cause


class _Refused(yaml.MarkedYAMLError):
    """Valid YAML that a team file may not hold."""

    def __init__(self, problem: str, mark: Any) -> None:
        super().__init__(problem=problem, problem_mark=mark)


class _Composer(yaml.SafeLoader):
    """Holds a document to the limits. An alias counts as everything that it stands for."""

    _depth = _values = _characters = 0

    def compose_node(self, parent: Node | None, index: Node | int | None) -> Node:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        if getattr(event, "tag", None):  # `command: ! grep x` would silently lose its `!`.
            raise _Refused("YAML takes a leading ! for a tag. Quote the value.", event.start_mark)
        self._depth += 1
        self._check_limits(self._depth, event.start_mark)
        node = super().compose_node(parent, index)
        assert node is not None
        if node.end_mark is None:
            raise _Refused("this alias is inside what it stands for.", event.start_mark)
        is_alias = isinstance(event, yaml.AliasEvent)
        for part, depth in walk(node, self._depth) if is_alias else [(node, self._depth)]:
            self._values += 1
            self._characters += len(part.value) if isinstance(part, ScalarNode) else 0
            self._check_limits(depth, event.start_mark)
        self._depth -= 1
        return node

    def compose_mapping_node(self, anchor: Any) -> MappingNode:
        """Applies `<<`, so that a key seen twice afterwards was really typed twice."""
        node = super().compose_mapping_node(anchor)
        merged = [value for key, value in node.value if key.tag == _MERGE]
        node.value = [(key, value) for key, value in node.value if key.tag != _MERGE]
        for value in merged:
            for source in value.value if isinstance(value, SequenceNode) else [value]:
                if not isinstance(source, MappingNode):
                    raise _Refused("<< must name keys and their values.", source.start_mark)
                present = [key.value for key, _ in node.value]
                node.value += [pair for pair in source.value if pair[0].value not in present]
        return node

    def _check_limits(self, depth: int, mark: Any) -> None:
        if depth > MAX_DEPTH:
            raise _Refused(f"this is nested over the limit of {MAX_DEPTH} levels.", mark)
        if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
            raise _Refused(
                f"the file is over the limit of {MAX_VALUES:,} values or {MAX_CHARACTERS:,} "
                "characters, with its aliases written out. Shorten it.",
                mark,
            )


def read_document(path: Path, holds: Contents = TEAM) -> Node:
    try:
        return parse_document(read_exact_text(path), holds)
    except BadDocument as bad:
        raise SetupError(f"{path}:{bad.line}: {bad.cause}") from None


def parse_document(text: str, holds: Contents = TEAM) -> Node:
    try:
        documents = _compose(text)
    except yaml.MarkedYAMLError as error:
        line, cause = _explain(error, text.split("\n"))
    except yaml.reader.ReaderError as error:
        line = line_at(text, error.position)
        cause = f"this line has a control character (U+{error.character:04X}). Remove it."
    else:
        if len(documents) == 1:
            return documents[0]
        line, cause = 1, f"the file is empty. A {holds.noun} needs at least `{holds.least}`."
        if documents:
            line = line_of(documents[1])
            cause = f"a file holds one {holds.noun}. Move this to its own."
    raise BadDocument(line, cause)


def line_of(node: Node) -> int:
    return int(node.start_mark.line) + 1


def is_plain(node: Node) -> bool:
    """Whether it is a single value, typed without quotes."""
    return isinstance(node, ScalarNode) and node.style is None


def is_blank(node: Node) -> bool:
    return is_plain(node) and not node.value


def walk(node: Node, depth: int = 0) -> Iterator[tuple[Node, int]]:
    """The node and everything in it, each with its depth."""
    yield node, depth
    if not isinstance(node, ScalarNode):
        for entry in node.value:
            for child in entry if isinstance(node, MappingNode) else [entry]:
                yield from walk(child, depth + 1)


@functools.lru_cache(maxsize=256)  # Finding a team by its name reads every file in the folder.
def _compose(text: str) -> tuple[Node, ...]:
    documents = tuple(each for each in yaml.compose_all(text, _Composer) if not is_blank(each))
    for node in (node for document in documents for node, _ in walk(document)):
        # Such a space is part of a word to YAML, which can move a key to another level.
        if is_plain(node) and _SPACE_THAT_YAML_NEEDS.search(node.value):
            raise _Refused(ODD_SPACE, node.start_mark)
    return documents


def _explain(error: yaml.MarkedYAMLError, lines: list[str]) -> tuple[int, str]:
    """YAML often notices a slip only on the next line, so the lines before are suspects too."""
    noticed = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    if isinstance(error, _Refused):
        return noticed + 1, str(error.problem)
    began = error.context_mark.line if error.context_mark else noticed
    for pattern, cause in _CAUSES:
        for suspect in (noticed, max(noticed - 1, 0), began):
            if suspect < len(lines) and pattern.search(lines[suspect]):
                return suspect + 1, cause
    if error.context in ("while scanning a quoted scalar", "while scanning a simple key"):
        return began + 1, "this line lacks a closing quote, or the colon after its key."
    if error.context and "flow" in error.context:
        return began + 1, "this [ or { is not closed, or a value in it needs quotes or a comma."
    return noticed + 1, (
        f"this is not valid YAML ({error.problem}). Check the indentation, and put quotes "
        "around text that has a colon or starts with a symbol."
    )
