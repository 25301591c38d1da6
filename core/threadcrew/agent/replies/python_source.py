"""What can be told about Python source without running it."""

import ast
import re
import threading
import warnings
from dataclasses import dataclass

MAX_GUESSED_CHARACTERS = 50_000
"""Longer text is not parsed to guess what it is. Python's parser takes quadratic time over a long
line or f-string, and stops every other thread meanwhile."""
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
class Names:
    defined: set[str]
    """Its functions and classes."""
    bound: set[str]
    free: set[str]
    """Those that it uses and does not bind."""


def names(code: str) -> Names | None:
    """None if the code does not parse."""
    if (module := _parse_to_guess(code)) is None:
        return None
    bound = _definitions(module)
    used: set[str] = set()
    for node in ast.walk(module):
        if isinstance(node, ast.Name):
            (used if isinstance(node.ctx, ast.Load) else bound).add(node.id)
        elif isinstance(node, ast.alias):
            bound.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.arg):
            bound.add(node.arg)
    return Names(_definitions(module), bound, used - bound)
