"""What can be told about Python source without running it."""

import ast
import re
import warnings
from collections.abc import Collection, Sequence

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_COMPOUND = (*_DEFINITIONS, ast.For, ast.While, ast.With, ast.Try, ast.If)


def parse(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def is_program(text: str) -> bool:
    """True for a whole program; false for a word or a sentence that happens to parse."""
    module = parse(text)
    if module is None:
        return False
    if any(isinstance(statement, _COMPOUND) for statement in module.body):
        return True
    if len(module.body) > 1 and imports(text):
        return True
    return re.search(r"(^|; *)print\(", text, re.MULTILINE) is not None


def definitions(code: str) -> set[str]:
    module = parse(code)
    return (
        {node.name for node in module.body if isinstance(node, _DEFINITIONS)} if module else set()
    )


def imports(code: str) -> set[str]:
    """The top-level packages that the code imports."""
    module = parse(code)
    names: set[str] = set()
    for node in ast.walk(module) if module else ():
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.add(node.module)
    return {name.partition(".")[0] for name in names}


def join_parts(parts: Sequence[str]) -> str:
    """One program from several blocks. A block that a later one rewrites is left out."""
    whole = [part for part in parts if parse(part)]
    if not parse(parts[0]) and not any(map(definitions, whole)):
        return parts[0]  # Broken code must fail in the open, not give way to its usage example.
    names = [definitions(part) for part in whole]
    kept = [
        part
        for index, part in enumerate(whole)
        if not (names[index] and any(names[index] <= later for later in names[index + 1 :]))
    ]
    return "\n".join(kept)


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
    if used and (copies or module_name not in imports(tests)):
        after_futures = sum(line.startswith("from __future__") for line in lines)
        lines.insert(after_futures, f"from {module_name} import {', '.join(used)}")
    return "\n".join(lines)
