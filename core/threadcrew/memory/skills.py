"""Skills: the folders of `skills_dir`, in the Agent Skills format."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from yaml import MappingNode, Node, ScalarNode

from threadcrew.errors import InvalidInput, SetupError
from threadcrew.sandbox.paths import check_workspace_path
from threadcrew.teams.files.document import BadDocument, Contents, line_of, parse_document
from threadcrew.teams.team import Team
from threadcrew.text import suggestion
from threadcrew.typed_text import read_exact_text, spelled, tidy

log = logging.getLogger(__name__)

WORKSPACE_FOLDER = "skills"
MAX_SKILLS = 100
MAX_ENTRIES = 200
MAX_BYTES = 10 * 2**20
MAX_INSTRUCTION_CHARACTERS = 50_000

_FILE = "SKILL.md"
_LONGEST = {"name": 64, "description": 1024}
_NAME = re.compile(r"[^\W_]+(-[^\W_]+)*")


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    instructions: str
    folder: Path

    def contents(self) -> dict[str, bytes]:
        """By their paths in a workspace. Raises SetupError for a folder that breaks a limit."""
        contents, room = {}, MAX_BYTES
        try:
            for file in _files_in(self.folder):
                path = f"{WORKSPACE_FOLDER}/{self.name}/{file.relative_to(self.folder).as_posix()}"
                with file.open("rb") as opened:
                    contents[check_workspace_path(path)] = content = opened.read(room + 1)
                if (room := room - len(content)) < 0:
                    raise InvalidInput(f"a skill holds at most {MAX_BYTES >> 20} MB. Remove some.")
        except OSError as error:
            raise SetupError(f"{error.filename}: cannot be read: {error.strerror}.") from None
        except InvalidInput as error:
            raise SetupError(f"{self.folder}: {error}") from None
        return contents


@dataclass(frozen=True)
class Skills:
    """Reads the folder at every call, so an edit needs no restart."""

    _folder: Path | None

    def names(self) -> list[str]:
        if self._folder is None:
            return []
        try:
            names = sorted(it.name for it in _entries(self._folder) if it.is_dir())
        except OSError as error:
            raise SetupError(f"skills_dir {self._folder}: {error.strerror}.") from None
        if len(names) > MAX_SKILLS:
            raise SetupError(f"{self._folder}: has over {MAX_SKILLS} skills. Remove some.")
        return names

    def get(self, name: str) -> Skill:
        """Raises SetupError, with the file and the line of a mistake."""
        if self._folder is None:
            raise SetupError(f"There is no skill {name[:64]!r}, since skills_dir is not set.")
        if name not in (names := self.names()):
            raise SetupError(f"There is no skill {name[:64]!r}. {suggestion(name, names)}")
        return _read(self._folder / name)

    def of(self, team: Team) -> list[Skill]:
        """Those that it lists, which must be sound, or else all that are."""
        if team.skills is not None:
            return [self.get(name) for name in dict.fromkeys(team.skills)]
        skills = []
        for name in self.names():
            try:
                assert self._folder
                skills.append(_read(self._folder / name))
            except SetupError as error:
                log.warning("A skill is left out. %s", error)
        return skills

    def check(self, *teams: Team) -> None:
        """Raises SetupError with every mistake in what these teams could be given."""
        problems = []
        listed = (self.names() if team.skills is None else team.skills for team in teams)
        for name in dict.fromkeys(name for names in listed for name in names):
            try:
                self.get(name).contents()
            except SetupError as error:
                problems.append(str(error))
        if problems:
            raise SetupError("\n".join(problems))


def _read(folder: Path) -> Skill:
    file = folder / _FILE
    if not file.is_file():
        raise SetupError(f"{folder}: has no {_FILE}. Add one, by exactly that name.")
    _must_be_inside(file, folder)
    try:
        header, instructions = _split(read_exact_text(file))
        fields = parse_document(header, Contents("skill", "name: and description:"))
        (name, line), (description, _) = _field(fields, "name"), _field(fields, "description")
        if not _NAME.fullmatch(name) or name != name.lower():
            raise BadDocument(line, "a name has small letters, digits and single hyphens between.")
        if name != folder.name:
            raise BadDocument(line, f"the name must be that of its folder, {folder.name}.")
    except BadDocument as bad:
        raise SetupError(f"{file}:{bad.line}: {bad.cause}") from None
    return Skill(name, description, instructions, folder)


def _split(text: str) -> tuple[str, str]:
    """The header keeps its opening line, so that YAML counts lines as the file does."""
    lines = text.split("\n")
    marks = [number for number, line in enumerate(lines) if tidy(line) == "---"]
    if not marks or any(map(tidy, lines[: marks[0]])):
        raise BadDocument(1, "the file must begin with ---, and then name: and description:.")
    if len(marks) < 2:
        raise BadDocument(marks[0] + 1, "this --- needs another, after the name and description.")
    instructions = "\n".join(lines[marks[1] + 1 :]).strip()
    if len(instructions) > MAX_INSTRUCTION_CHARACTERS:
        raise BadDocument(
            marks[1] + 2,
            f"the instructions are over {MAX_INSTRUCTION_CHARACTERS:,} characters. Move some to "
            "another file of the skill.",
        )
    return "\n".join([*[""] * marks[0], "---", *lines[marks[0] + 1 : marks[1]]]), instructions


def _field(fields: Node, name: str) -> tuple[str, int]:
    """Its text and its line. Other keys are ignored, since other programs add their own."""
    if not isinstance(fields, MappingNode):
        raise BadDocument(line_of(fields), "write `key: value` lines, with a space after a colon.")
    pairs = [(key, value) for key, value in fields.value if spelled(str(key.value), [name])]
    if not pairs:
        raise BadDocument(line_of(fields), f"a skill needs a {name}. Add a line `{name}: ...`.")
    key, value = pairs[-1]
    if len(pairs) > 1:
        raise BadDocument(line_of(key), f"the {name} is given twice. Keep one.")
    text = tidy(" ".join(value.value.split())) if isinstance(value, ScalarNode) else ""
    if not 0 < len(text) <= _LONGEST[name]:
        raise BadDocument(
            line_of(key), f"the {name} must be text of 1 to {_LONGEST[name]:,} characters."
        )
    return text, line_of(key)


def _files_in(root: Path) -> Iterator[Path]:
    """Folders count towards the limit too, which ends a circle of links."""
    folders, seen = [root], 0
    while folders:
        for entry in sorted(_entries(folders.pop())):
            if (seen := seen + 1) > MAX_ENTRIES:
                raise InvalidInput(f"a skill has at most {MAX_ENTRIES} files and folders.")
            _must_be_inside(entry, root)
            if entry.is_dir():
                folders.append(entry)
            elif entry.is_file():
                yield entry
            else:
                raise SetupError(f"{entry}: is neither a file nor a folder. Remove it.")


def _entries(folder: Path) -> Iterator[Path]:
    """Not the hidden ones, such as .env and .git."""
    return (it for it in folder.iterdir() if it.name[0] != "." and it.name != "__pycache__")


def _must_be_inside(path: Path, root: Path) -> None:
    if path.exists() and not path.resolve().is_relative_to(root.resolve()):
        raise SetupError(f"{path}: is a link that leads outside its skill. Put a copy there.")
