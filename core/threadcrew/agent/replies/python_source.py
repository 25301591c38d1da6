"""What can be told about Python source without running it."""

import ast
import re
import threading
import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass

MAX_GUESSED_CHARACTERS = 50_000
"""Longer text is not parsed to guess what it is. Python's parser takes quadratic time over a long
line or f-string, and stops every other thread meanwhile."""
_MAX_PARTS = 20
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_COMPOUND = (*_DEFINITIONS, ast.For, ast.While, ast.With, ast.Try, ast.If)
_PARSING = threading.Lock()  # `catch_warnings` swaps a global, so threads must take turns.


def parse(code: str) -> ast.Module | None:
    try:
        with _PARSING, warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _parse_to_guess(text: str) -> ast.Module | None:
    return parse(text) if len(text) <= MAX_GUESSED_CHARACTERS else None


def is_more_than_an_example(code: str) -> bool:
    """A line or two count only if they define something."""
    return code.count("\n") > 2 or bool(_definitions(_parse_to_guess(code)))


def is_program(text: str) -> bool:
    """True for a whole program; false for a word or a sentence that happens to parse."""
    module = _parse_to_guess(text)
    if module is None:
        return False
    if any(isinstance(statement, _COMPOUND) for statement in module.body):
        return True
    if len(module.body) > 1 and _imports(module):
        return True
    return re.search(r"(^|; *)print\(", text, re.MULTILINE) is not None


def definitions(code: str) -> set[str]:
    return _definitions(parse(code))


def _definitions(module: ast.Module | None) -> set[str]:
    return {node.name for node in (module.body if module else ()) if isinstance(node, _DEFINITIONS)}


def imports(code: str) -> set[str]:
    """The top-level packages that the code imports."""
    return _imports(parse(code))


def _imports(module: ast.Module | None) -> set[str]:
    names: set[str] = set()
    for node in ast.walk(module) if module else ():
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.add(node.module)
    return {name.partition(".")[0] for name in names}


@dataclass(frozen=True)
class _Part:
    """Each block is compared with every other, so it is read once beforehand."""

    code: str
    parses: bool
    defined: set[str]
    assigned: set[str]
    may_be_a_quotation: bool

    @classmethod
    def read(cls, code: str) -> "_Part":
        module = _parse_to_guess(code)
        assigned = set(re.findall(r"(?m)^[ \t]*(?:def |for )?(\w+) ?(?:=|in )", code))
        is_short = module is not None and code.count("\n") <= 3 and not _imports(module)
        return cls(code, module is not None, _definitions(module), assigned, is_short)

    def replaces(self, earlier: "_Part") -> bool:
        if earlier.defined:
            return earlier.defined <= self.defined
        # A line or two, quoted before the whole program to show what was wrong.
        is_a_quotation = earlier.may_be_a_quotation and len(self.code) > len(earlier.code)
        return is_a_quotation and earlier.assigned <= self.assigned


def join_parts(blocks: Sequence[str]) -> str:
    """One program from several blocks, without those that are rewritten later or only quoted."""
    read = map(_Part.read, blocks[:_MAX_PARTS])
    parts = [part for part in read if part.parses or not _is_an_excerpt(part.code)]
    kept = [
        part.code
        for n, part in enumerate(parts)
        if not any(later.replaces(part) for later in parts[n + 1 :])
    ]
    return "\n".join(kept or blocks[:1])


def _is_an_excerpt(part: str) -> bool:
    """A session, some output or lines from inside a function. Other broken code must fail."""
    return part.startswith((">>>", " ", "\t", "Traceback")) or not re.search(r"[(=]", part)


def aim_tests(tests: str, module_name: str, defined: Collection[str]) -> str:
    """Make tests use the real code: a copy of it inside them would pass whatever became of it."""
    module = parse(tests)
    if module is None or not module_name.isidentifier():
        return tests
    lines = tests.split("\n")
    copies = [n for n in module.body if isinstance(n, _DEFINITIONS) and n.name in defined]
    for node in reversed(copies):
        first = min(each.lineno for each in (node, *node.decorator_list))
        del lines[first - 1 : node.end_lineno]
    used = sorted({n.id for n in ast.walk(module) if isinstance(n, ast.Name) and n.id in defined})
    if used and (copies or module_name not in _imports(module)):
        futures = [n for n, line in enumerate(lines, 1) if line.startswith("from __future__")]
        lines.insert(max(futures, default=0), f"from {module_name} import {', '.join(used)}")
    return "\n".join(lines)
