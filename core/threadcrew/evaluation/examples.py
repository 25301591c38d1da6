"""Turns the examples in a function's description into tests. It reads nothing but that text."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from threadcrew.agent.replies.python_source import parse

MAX_EXAMPLES = 20
_MAX_EXAMPLE_CHARACTERS = 500

_GIVES = re.compile(r" *+#? *+(=*+>|->|➞|==?|(should )?returns?)\s*")
_NEXT_LINE = re.compile(r" *(#.*)?\n *")
_IN_WORDS = re.compile(
    r"Input *:(?P<input>[\s\S]{1,500}?)Output *:\s*|For (?P<given>.{1,500}) the output should be "
)
_NAMED = re.compile(r"(^|,|\n) *\w+ *[=:](?!=)")
_ENDS_A_VALUE = re.compile(r"[.,]? *(\n|#|\"{3}|'{3}|\Z)|\.? +\([A-Za-z]")
_SUM_SPELLED_OUT = re.compile(r"\d+( *[-+*] *\d+)+ *= *")


@dataclass(frozen=True)
class Example:
    arguments: str
    result: str


def examples_as_tests(text: str, function: str) -> str | None:
    """A pytest file that tries `main.function` on each example, or None if there is none."""
    examples = list(dict.fromkeys(find_examples(text, function)))[:MAX_EXAMPLES]
    lines = [f"from pytest import approx\nfrom main import {function}\n\n\ndef test_examples():"]
    for example in examples:
        # Examples round their floats, often to two places.
        is_float = isinstance(ast.literal_eval(example.result), float)
        result = f"approx({example.result}, abs=0.005)" if is_float else example.result
        lines.append(f"    assert {function}({example.arguments}) == {result}")
    return "\n".join(lines) + "\n" if examples else None


def find_examples(text: str, function: str) -> Iterator[Example]:
    for call in re.finditer(rf"(?P<session>>>> *)?(?<![\w(]){re.escape(function)}\(", text):
        for close in _positions_after(r"\)", text, call.end()):
            if (arguments := _arguments(text[call.end() : close - 1])) is None:
                continue
            gives = _GIVES.match(text, close) or (call["session"] and _NEXT_LINE.match(text, close))
            if gives and (result := _value_at(text, gives.end())):
                yield Example(arguments, result)
            break
    for words in _IN_WORDS.finditer(text):
        unnamed = _NAMED.sub(",", (words["input"] or words["given"]).strip())
        arguments = _arguments(unnamed.strip(", "))
        if arguments and (result := _value_at(text, words.end())):
            yield Example(arguments, result)


def _value_at(text: str, start: int) -> str | None:
    """Only a value that stands alone: in `1 + n / 2`, the 1 is not the result."""
    if spelled_out := _SUM_SPELLED_OUT.match(text, start):
        start = spelled_out.end()
    for end in _positions_after(r"[\w)\]}'\"](?!\w)", text, start):
        if _ENDS_A_VALUE.match(text, end) and (value := _literal(text[start:end])):
            return ast.unparse(value)
    return None


def _arguments(source: str) -> str | None:
    values = _literal(f"[{source}]")
    return ", ".join(map(ast.unparse, values.elts)) if isinstance(values, ast.List) else None


def _literal(source: str) -> ast.expr | None:
    module = parse(source)
    if not (module and len(module.body) == 1 and isinstance(module.body[0], ast.Expr)):
        return None
    try:
        ast.literal_eval(module.body[0].value)
    except (ValueError, TypeError):
        return None
    return module.body[0].value


def _positions_after(pattern: str, text: str, start: int) -> Iterator[int]:
    near = text[start : start + _MAX_EXAMPLE_CHARACTERS]
    return (start + match.end() for match in re.finditer(pattern, near))
