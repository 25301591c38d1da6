"""Finds the files in a coding agent's reply."""

import re
from collections.abc import Container
from dataclasses import dataclass, replace

from threadcrew.agent.replies import python_source
from threadcrew.agent.replies.fences import Block, split_fences
from threadcrew.agent.replies.programs import INSTALL, is_usage, one_program, only_installs
from threadcrew.conversation.events import CodeFile
from threadcrew.errors import InvalidInput
from threadcrew.languages import BASH, BUILT_IN, DELIVERED_ONLY, PYTHON, Language, Languages
from threadcrew.sandbox.paths import check_workspace_path

MAX_FILES_IN_A_REPLY = 50

_PATH = r"(?P<path>[\w./-]*\w\.[A-Za-z]\w*|Dockerfile|Makefile)"
_NAME_IN_INFO = re.compile(rf"(^|[\s:=\"']){_PATH}([\s\"'}}]|$)")
_NAME_IN_COMMENT = re.compile(
    rf"(?P<shebang>#!.*\n)?(#|//|--|<!--|/\*) *(?P<said>file ?(name)?: *)?{_PATH} *(-->|\*/)?\n+",
    re.IGNORECASE,
)
_NAME_AS_HEADING = re.compile(
    rf"[#*`\s\d.]{{0,20}}?(file(name)?: *)?[*`]*+{_PATH}[*`:\s]*", re.IGNORECASE
)
# Strings and comments are matched first, so that nothing inside them is taken for a command.
_INSTALL_IN_PYTHON = re.compile(
    rf"""(?m)#.*|(?P<quote>"{{3}}|'{{3}})(?s:\\.|.)*?(?:(?P=quote)|\Z)"""
    rf"""|"(?:\\(?s:.)|[^"\n])*+"?|'(?:\\(?s:.)|[^'\n])*+'?|{INSTALL}"""
)
_PACKAGE = re.compile(r"\w[\w.-]*(\[[\w,-]+\])?([=<>~!]=?[\w.*,<>=]+)?")


@dataclass(frozen=True)
class Code:
    files: tuple[CodeFile, ...] = ()
    wants: tuple[str, ...] = ()
    """Packages that the reply tried to install, each with any version."""
    unfinished: bool = False
    """It ends inside code."""
    unfenced: bool = False
    unnamed: str | None = None
    """The path of the first file, if the reply gave it none."""
    left_out: tuple[str, ...] = ()
    """The blocks that could have run and will not, in words."""


def find_code(
    text: str,
    *,
    stem: str | None = "main",
    existing: Container[str] = (),
    languages: Languages = BUILT_IN,
) -> Code:
    """Unnamed code is saved under `stem`; with None, only explicitly named blocks count."""
    blocks, _ = split_fences(text)
    if unfenced := not blocks:
        code = text.replace("\r\n", "\n").strip() + "\n"
        if not (stem and _recognise(code)):
            return Code()
        blocks = [Block("", code, closed=False, before="")]

    named: dict[str, CodeFile] = {}
    loose: dict[int, Block] = {}  # By number, each labelled with its language's own name.
    wants: list[str] = []
    unfinished = False
    for number, block in enumerate(blocks, 1):
        path = _name(block, languages, hints=stem is not None)
        language = languages.of(path) if path else languages.labelled(block.label)
        if not (block.label or path or named or loose):
            language = _recognise(block.code)
        label = language.name if language else block.label
        is_code = bool(path or language or label in DELIVERED_ONLY)
        unfinished = not block.closed and (is_code or not (named or loose or label))
        code = _noting_installs(replace(block, info=label, code=_without_name(block.code)), wants)
        if path and len(named) < MAX_FILES_IN_A_REPLY:
            named[path] = CodeFile(path=path, language=label, code=code)
        elif is_code and stem and code.strip():
            loose[number] = replace(block, info=label, code=code)

    has_program = any(map(languages.of, named))
    chosen, code = one_program(loose, beside_a_program=has_program)
    unnamed = None
    if chosen:
        label = loose[chosen[0]].label
        language = languages.labelled(label)
        path = f"{stem}{language.suffix if language else DELIVERED_ONLY[label]}"
        # Beside named files an unnamed block is an example, which may not replace a real program.
        if path in named or (has_program and path in existing) or (named and not language):
            chosen = []
        else:
            named, unnamed = {path: CodeFile(path=path, language=label, code=code), **named}, path
    saved = "".join(file.code for file in named.values())
    left_out = [
        f"block {number} ({block.label})"
        for number, block in list(loose.items())[:MAX_FILES_IN_A_REPLY]
        if not (number in chosen or is_usage(block.code) or is_within(block.code, saved))
    ]
    files = tuple(named.values())
    return Code(files, tuple(wants), unfinished, unfenced, unnamed, tuple(left_out))


def is_named(block: Block, languages: Languages = BUILT_IN) -> bool:
    return _name(block, languages, hints=True) is not None


def is_within(part: str, whole: str) -> bool:
    """Whether its lines stand in the other code too, comments, installs and indentation aside."""
    part, whole = _bare(part), _bare(whole)
    return bool(part) and f"\n{part}\n" in f"\n{whole}\n"


def _bare(code: str) -> str:
    lines = map(str.strip, re.sub(f"(?m){INSTALL}", "", _without_name(code)).split("\n"))
    return "\n".join(line for line in lines if line and not line.startswith(("#", "//")))


def _recognise(code: str) -> Language | None:
    if re.match(r"#!.*\b(ba)?sh\b", code):
        return BASH
    return PYTHON if python_source.is_program(code) else None


def _name(block: Block, languages: Languages, *, hints: bool) -> str | None:
    language = languages.labelled(block.label)
    candidates = [_NAME_IN_INFO.search(block.info[:500])]
    comment = _NAME_IN_COMMENT.match(block.code[:500])
    if comment and comment["said"]:
        candidates.append(comment)
    # Weaker hints count only for code, as "result.json:" usually introduces made-up output.
    for hint in (comment, _NAME_AS_HEADING.fullmatch(block.introduction)):
        if hints and hint and language and languages.of(hint["path"]) == language:
            candidates.append(hint)
    for candidate in filter(None, candidates):
        try:
            return check_workspace_path(candidate["path"].removeprefix("./"))
        except InvalidInput:
            continue
    return None


def _without_name(code: str) -> str:
    comment = _NAME_IN_COMMENT.match(code[:500])
    if not (comment and comment["said"]):
        return code
    return (comment["shebang"] or "") + code[comment.end() :]


def _noting_installs(block: Block, wants: list[str]) -> str:
    """In Python, where it could not run, an install is made a comment."""

    def noted(install: re.Match[str]) -> str:
        if install["wants"] is None:
            return install[0]
        words = install["wants"].partition("#")[0].casefold().split()
        if "-r" not in words:
            wants.extend(filter(_PACKAGE.fullmatch, (word.strip("'\"") for word in words)))
        return f"# {install[0].strip()}"

    if block.label == PYTHON.name and " install " in block.code:
        return _INSTALL_IN_PYTHON.sub(noted, block.code)
    if only_installs(block):
        re.sub(f"(?m){INSTALL}", noted, block.code)
    return block.code
