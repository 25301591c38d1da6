"""Chooses the one program among the blocks that a reply left unnamed."""

import re
from collections.abc import Mapping
from itertools import islice

from threadcrew.agent.replies import python_source
from threadcrew.agent.replies.fences import Block
from threadcrew.languages import BASH, PYTHON, SQL

INSTALL = r"^[ \t]*+[!%$]? ?(?:sudo )?(?:python3? -m |uv )?(?:pip3?|conda) install (?P<wants>.*)"
_MAX_BLOCKS = 20
_STARTS_A_PROGRAM = re.compile(
    r"(\$ )?((python3?|pytest|bash|sh|node) ++(?!-[ce])[^<]*|pytest|(chmod |cd |\./).*)"
)
_ANOTHER_WAY = re.compile(
    r"(?im)\b(option|approach|method|variante?|solution|way) #?([b-e2-9]|two|three)\b"
    r"(?!\.\d)|\balternative|\b(another|second|other) (way|option|approach)\b|^\W{0,9}or\b"
)
_NEXT_STEP = re.compile(r"(?i)\A\Z|\b(step|part) \d|\b(then|next|finally|after that)\b")


def one_program(blocks: Mapping[int, Block], *, beside_a_program: bool) -> tuple[list[int], str]:
    """The numbers of the blocks that make it up, and its code."""
    by_label: dict[str, dict[int, Block]] = {}
    for number, block in islice(blocks.items(), _MAX_BLOCKS):
        earlier = by_label.setdefault(block.label, {})
        if not (only_installs(block) or (earlier and _ANOTHER_WAY.search(block.before))):
            earlier[number] = block
    python, shell = by_label.pop(PYTHON.name, {}), by_label.pop(BASH.name, {})

    programs = _python_programs(python)
    for number, block in shell.items():
        # Beside other code, a shell block is more likely to set that up or to start it.
        serves_other_code = beside_a_program or by_label or number < min(python, default=0)
        if block.code.startswith("#!") or not (serves_other_code or is_usage(block.code)):
            programs.append([number])
    if not (programs or beside_a_program):
        steps = list(by_label.pop(SQL.name, ()))  # In other languages, blocks are versions.
        programs = [[number] for each in by_label.values() for number in each]
        programs = [*programs, steps] if steps else programs or [[number] for number in shell]
    if not programs:
        return [], ""
    chosen = max(reversed(programs), key=lambda each: sum(len(blocks[n].code) for n in each))
    parts = [blocks[number].code for number in chosen]
    if len(parts) > 1 and blocks[chosen[0]].label == SQL.name:
        parts = [part if part.rstrip().endswith(";") else f"{part};\n" for part in parts]
    return chosen, "\n".join(parts)


def only_installs(block: Block) -> bool:
    """Whether it is shell code that installs packages, and at most starts a program besides."""
    rest, installs = re.subn(f"(?m){INSTALL}", "", block.code)
    return block.label == BASH.name and installs > 0 and is_usage(rest)


def is_usage(shell: str) -> bool:
    """Whether the shell code only says how to start a program."""
    commands = [line.strip() for line in shell.split("\n") if not re.match(r"\s*(#|$)", line)]
    return all(map(_STARTS_A_PROGRAM.fullmatch, commands))


def _python_programs(blocks: Mapping[int, Block]) -> list[list[int]]:
    """A block joins the one before only if it needs that code, or is given as the next step."""
    programs: list[dict[int, python_source.Names]] = []
    for number, block in blocks.items():
        names = python_source.names(block.code)
        if names is None and block.code.startswith((">>>", " ", "\t", "Traceback")):
            continue  # A session, or lines from inside a function. Other broken code must fail.
        if names is None and not re.search(r"[(=]", block.code):
            continue
        names = names or python_source.Names(set(), set(), set())
        last = programs[-1] if programs else {}
        for earlier in [n for n, it in last.items() if it.defined and it.defined <= names.defined]:
            del last[earlier]  # This block is a new version of it.
        goes_on = any(names.free & it.bound or it.free & names.defined for it in last.values())
        if not (programs and (goes_on or _NEXT_STEP.search(block.before))):
            programs.append({})
        programs[-1][number] = names
    return [list(program) for program in programs] or [[number] for number in blocks][:1]
