"""What can be told about Python source without running it."""

import ast
import re
import warnings
from collections.abc import Collection, Sequence

_MAX_PARTS = 20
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
    """One program from several blocks, without those that are rewritten later or only quoted."""
    code = [part for part in parts[:_MAX_PARTS] if parse(part) or not _is_an_excerpt(part)]
    kept = [
        part
        for n, part in enumerate(code)
        if not any(_replaces(later, part) for later in code[n + 1 :])
    ]
    return "\n".join(kept or parts[:1])


def _is_an_excerpt(part: str) -> bool:
    """A session, some output or lines from inside a function. Other broken code must fail."""
    return part.startswith((">>>", " ", "\t", "Traceback")) or not re.search(r"[(=]", part)


def _replaces(later: str, part: str) -> bool:
    if defined := definitions(part):
        return defined <= definitions(later)
    # A line or two, quoted before the whole program to show what was wrong.
    is_a_quotation = part.count("\n") <= 3 and len(later) > len(part) and not imports(part)
    is_a_quotation = is_a_quotation and parse(part) is not None
    return is_a_quotation and _assigned(part) <= _assigned(later)


def _assigned(code: str) -> set[str]:
    return set(re.findall(r"(?m)^[ \t]*(?:def |for )?(\w+) ?(?:=|in )", code))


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
        futures = [n for n, line in enumerate(lines, 1) if line.startswith("from __future__")]
        lines.insert(max(futures, default=0), f"from {module_name} import {', '.join(used)}")
    return "\n".join(lines)
