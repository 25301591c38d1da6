"""Looks for text that makes a parser or a regular expression of ours raise, or take more than
linear time. Each try is a few pieces repeated, at two lengths."""

import argparse
import ast
import importlib
import random
import re
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from tests.support.parsers import PARSERS, PIECES
from threadcrew.errors import ThreadcrewError

SHORT, TIMES = 3000, 4
TOO_STEEP = 2.5 * TIMES
TOO_SHORT_TO_TELL = 0.02
LONGEST = 1.0
ROOT = Path(__file__).parents[1]
_SCANS = ("search", "sub", "subn", "findall", "finditer", "split")

Parser = Callable[[str], object]


def expressions() -> Iterator[tuple[str, re.Pattern[str], bool]]:
    """Each that is a literal or a module's constant, and whether it is looked for all along."""
    for folder in ("core", "bots", "widget"):
        for path in sorted((ROOT / folder).glob("threadcrew*/**/*.py")):
            source, where = path.read_text(), path.relative_to(ROOT / folder)
            for node in ast.walk(ast.parse(source)):
                match node:
                    case ast.Call(
                        ast.Attribute(ast.Name("re"), use), [ast.Constant(str(text)), *_]
                    ) if use not in ("compile", "escape"):
                        yield f"{where}:{node.lineno}", re.compile(text), use in _SCANS
            if "re.compile" in source and "guest" not in where.parts:
                module = importlib.import_module(".".join(where.with_suffix("").parts))
                for name, value in vars(module).items():
                    if isinstance(value, re.Pattern) and isinstance(value.pattern, str):
                        scans = any(f"{name}.{use}(" in source for use in _SCANS)
                        if f"{name} = " in source:
                            yield f"{where} {name}", value, scans


def give_up(*_: object) -> None:
    raise TimeoutError(f"after {LONGEST} s")


def seconds(parser: Parser, text: str) -> float:
    began = time.thread_time()
    signal.setitimer(signal.ITIMER_VIRTUAL, LONGEST)
    try:
        parser(text)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return time.thread_time() - began


def trouble(parser: Parser, pieces: Sequence[str], dice: random.Random) -> str | None:
    start, unit, end = ("".join(dice.choices(pieces, k=dice.randint(n, 3))) for n in (0, 1, 0))
    sizes = [n * SHORT // len(unit) for n in (1, TIMES)]

    def text(size: int) -> str:
        return start + unit * size + end

    shown = f"{start!r} + {unit!r} * n + {end!r}"
    try:
        if seconds(parser, text(sizes[1])) < TOO_SHORT_TO_TELL:
            return None
        # A parser may keep what it has seen, so each reading is of a new text.
        fast, slow = (min(seconds(parser, text(size + n)) for n in (1, 2)) for size in sizes)
    except ThreadcrewError:
        return None
    except Exception as error:
        return f"{shown} raises {error!r:.100}"
    is_steep = slow > TOO_SHORT_TO_TELL and slow > TOO_STEEP * fast
    return f"{shown} takes {fast:.3f} s, then {slow:.3f} s" if is_steep else None


def main() -> bool:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--seconds", type=float, default=300, help="Of CPU, in all.")
    arguments.add_argument("--seed", type=int, default=1)
    arguments.add_argument("--only", default="", help="A regular expression for targets' names.")
    given = arguments.parse_args()
    signal.signal(signal.SIGVTALRM, give_up)
    patterns = [
        (name, it.findall if scans else it.fullmatch, re.findall(r"[A-Za-z]{2,}|[^\\]", it.pattern))
        for name, it, scans in expressions()
    ]
    parsers = [(name, parser, PIECES) for name, parser in PARSERS.items()]
    dice, tries, found = random.Random(given.seed), 0, 0
    for targets in (patterns, parsers):
        for name, parser, pieces in targets:
            until, seen = time.thread_time() + given.seconds / 2 / len(targets), 0
            pieces = [*dict.fromkeys(pieces), *" \n1a" * 2]
            while time.thread_time() < until and seen < 2 and re.search(given.only, name):
                tries += 1
                if finding := trouble(parser, pieces, dice):
                    print(f"{name}: {finding}", flush=True)
                    seen, found = seen + 1, found + 1
    targets_tried = f"{len(patterns)} expressions and {len(parsers)} parsers"
    print(f"{found} findings in {tries:,} tries of {targets_tried}.")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
