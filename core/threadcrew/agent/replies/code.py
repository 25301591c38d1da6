"""Finds the files in a coding agent's reply."""

import re
from collections.abc import Container
from dataclasses import dataclass, replace

from threadcrew.agent.replies import python_source
from threadcrew.agent.replies.fences import Block, split_fences
from threadcrew.conversation.events import CodeFile
from threadcrew.errors import InvalidInput
from threadcrew.languages import (
    BASH,
    BUILT_IN,
    DELIVERED_ONLY,
    PYTHON,
    SQL,
    Language,
    Languages,
)
from threadcrew.sandbox.paths import check_workspace_path

MAX_FILES_IN_A_REPLY = 50

_PATH = r"(?P<path>[\w./-]*\w\.[A-Za-z]\w*|Dockerfile|Makefile)"
_NAME_IN_INFO = re.compile(rf"(^|[\s:=\"']){_PATH}([\s\"'}}]|$)")
_NAME_IN_COMMENT = re.compile(
    rf"(#!.*\n)?(#|//|--|<!--) *(?P<said>file(name)?: *)?{_PATH} *(-->)?\n", re.IGNORECASE
)
_NAME_AS_HEADING = re.compile(
    rf"[#*`\s\d.]{{0,20}}?(file(name)?: *)?[*`]*+{_PATH}[*`:\s]*", re.IGNORECASE
)
_INSTALL = re.compile(
    r"^[ \t]*[!%$]? ?(sudo )?(python3? -m |uv )?(pip3?|conda) install (?P<packages>.*)\n?",
    re.MULTILINE,
)
_PACKAGE = re.compile(r"\w[\w.-]*(\[[\w,-]+\])?([=<>~!]=?[\w.*,<>=]+)?")
_MAIN_SUFFIXES = (PYTHON.suffix, BASH.suffix)


@dataclass(frozen=True)
class Code:
    files: tuple[CodeFile, ...] = ()
    wants: tuple[str, ...] = ()
    """Packages that the reply tried to install, each with any version."""
    unfinished: bool = False
    """It ends inside code."""
    unfenced: bool = False


def find_code(
    text: str,
    *,
    stem: str | None = "main",
    existing: Container[str] = (),
    languages: Languages = BUILT_IN,
) -> Code:
    """Unnamed code is saved under `stem`; with None, only explicitly named blocks count."""
    blocks, _ = split_fences(text)
    if not blocks:
        code = text.replace("\r\n", "\n").strip() + "\n"
        if stem and (language := _recognise(code)):
            file = CodeFile(path=stem + language.suffix, language=language.name, code=code)
            return Code((file,), unfinished=True, unfenced=True)
        return Code()

    named: dict[str, CodeFile] = {}
    unnamed: dict[str, list[str]] = {}  # By suffix.
    wants: list[str] = []
    unfinished = False
    for block in blocks:
        path = _name(block, languages, hints=stem is not None)
        language = languages.of(path) if path else languages.labelled(block.label)
        if not block.label and not (path or named or unnamed):
            language = _recognise(block.code)
        if not block.closed:
            unfinished = bool(path or language or not (named or unnamed or block.label))
        if language and language.suffix in _MAIN_SUFFIXES and (path or stem):
            block = _without_installs(block, language, wants)
        if path and len(named) < MAX_FILES_IN_A_REPLY:
            label = language.name if language else block.label
            named[path] = CodeFile(path=path, language=label, code=block.code)
        elif language and stem and block.code.strip():
            unnamed.setdefault(language.suffix, []).append(block.code)

    others = [
        (CodeFile(path=f"{stem}{suffix}", language=block.label, code=block.code), block)
        for block in blocks
        if (suffix := _other_suffix(block.label, languages)) and block.code
    ]
    has_program = any(map(languages.of, named))
    main = stem and _main_file(unnamed, stem, beside_program=has_program or bool(others))
    # Beside named files an unnamed block is an example, which may not replace a real program.
    if main and not (has_program and main.path in existing):
        named = {main.path: main, **named}
    elif stem and others and not has_program:
        file, block = max(others, key=lambda other: len(other[0].code))
        if language := languages.of(file.path):
            file = _joined(file, language, unnamed.get(language.suffix, []))
        if language or not named:
            named, unfinished = {file.path: file, **named}, unfinished or not block.closed
    return Code(tuple(named.values()), tuple(wants), unfinished)


def _other_suffix(label: str, languages: Languages) -> str | None:
    """Beside Python or a shell script, code in any other language is only an illustration."""
    language = languages.labelled(label)
    suffix = language.suffix if language else DELIVERED_ONLY.get(label)
    return None if suffix in _MAIN_SUFFIXES else suffix


def _joined(longest: CodeFile, language: Language, parts: list[str]) -> CodeFile:
    """Blocks of SQL are steps. In other languages, several are more often versions."""
    code = longest.code
    if language.suffix == SQL.suffix and len(parts) > 1:
        code = "\n".join(part if part.rstrip().endswith(";") else f"{part};\n" for part in parts)
    return CodeFile(path=longest.path, language=language.name, code=code)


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
    for hint in (comment, _NAME_AS_HEADING.fullmatch(block.introduction.lstrip()[:200])):
        if hints and hint and language and languages.of(hint["path"]) == language:
            candidates.append(hint)
    for candidate in filter(None, candidates):
        try:
            return check_workspace_path(candidate["path"].removeprefix("./"))
        except InvalidInput:
            continue
    return None


def _without_installs(block: Block, language: Language, wants: list[str]) -> Block:
    rest = _INSTALL.sub("", block.code)
    if language.suffix == BASH.suffix and not _is_usage(rest):
        return block  # Installing is part of what this script is for.
    for install in _INSTALL.finditer(block.code):
        words = install["packages"].partition("#")[0].split()
        if "-r" not in words:
            wants += [
                word.casefold() for each in words if _PACKAGE.fullmatch(word := each.strip("'\""))
            ]
    is_all_gone = language.suffix == BASH.suffix and rest != block.code
    return replace(block, code="" if is_all_gone else rest)


def _is_usage(shell: str) -> bool:
    """Whether the shell code only says how to start a program."""
    commands = [line.strip() for line in shell.split("\n") if not re.match(r"\s*(#|$)", line)]
    starts = re.compile(
        r"(\$ )?((python3?|pytest|bash|sh|node) ++(?!-[ce])[^<]*|pytest|(chmod |cd |\./).*)"
    )
    return all(starts.fullmatch(command) for command in commands)


def _main_file(
    unnamed: dict[str, list[str]], stem: str, *, beside_program: bool
) -> CodeFile | None:
    programs = {}
    if PYTHON.suffix in unnamed:
        programs[PYTHON] = python_source.join_parts(unnamed[PYTHON.suffix])
    scripts = unnamed.get(BASH.suffix, [])
    real_scripts = [script for script in scripts if not _is_usage(script)]
    if beside_program:
        scripts = real_scripts = [script for script in scripts if script.startswith("#!")]
    if scripts := real_scripts if programs else real_scripts or scripts:
        programs[BASH] = max(scripts, key=len)
    if not programs:
        return None
    language, code = max(programs.items(), key=lambda program: len(program[1]))
    return CodeFile(path=stem + language.suffix, language=language.name, code=code)
