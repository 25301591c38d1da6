"""What agents are shown of a project: its tree, and its notes for agents."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from threadcrew.text import clip, counted
from threadcrew.typed_text import as_text

NOTES = "AGENTS.md"
MAX_TREE_CHARACTERS = 6000
MAX_NOTES_CHARACTERS = 12_000
_MAX_LEFT_OUT = 20


def overview(folder: str, files: Mapping[str, bytes], left_out: Sequence[str]) -> str:
    """The paths that it is given start at the folder."""
    parts = [f"{counted(len(files), 'file')}, by folder:\n{tree(folder, files)}"]
    if left_out:
        names = _listed(left_out, _MAX_LEFT_OUT)
        parts.append(f"Left out, as links, submodules or folders that tools make: {names}")
    notes = [path for path in files if PurePosixPath(path).name == NOTES]
    room, unread = MAX_NOTES_CHARACTERS, []
    for path in sorted(notes, key=lambda path: (path.count("/"), path)):
        text = as_text(files[path][: 8 * MAX_NOTES_CHARACTERS]) or ""
        if len(text) > room < MAX_NOTES_CHARACTERS:
            unread.append(f"{folder}/{path}")
        else:
            parts.append(f"{folder}/{path}:\n{clip(text, room)}")
            room -= len(parts[-1])
    if unread:
        parts.append(f"Not shown: {_listed(unread, _MAX_LEFT_OUT)}")
    return "\n\n".join(parts)


def tree(folder: str, paths: Collection[str]) -> str:
    """A line for each folder. A large project loses names first, and then depth."""
    for depth, names in ((99, 1000), (99, 40), (99, 12), (4, 6), (3, 6), (2, 6), (1, 6)):
        if len(text := "\n".join(_lines(folder, paths, depth, names))) <= MAX_TREE_CHARACTERS:
            break
    return clip(text, MAX_TREE_CHARACTERS)


def _lines(top: str, paths: Iterable[str], depth: int, most: int) -> Iterable[str]:
    names: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    deeper: Counter[tuple[str, ...]] = Counter()
    for path in sorted(paths):
        *folders, name = path.split("/")
        if len(folders) > depth:
            deeper[tuple(folders[:depth])] += 1
        else:
            names[tuple(folders)].append(name)
    for folder in sorted({*names, *deeper}):
        own = _listed(names[folder], most if folder else max(most, 40))
        below = f"({counted(deeper[folder], 'file')} in its folders)" if deeper[folder] else ""
        yield " ".join(filter(None, [f"{'/'.join((top, *folder))}/:", own, below]))


def _listed(names: Sequence[str], most: int) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
