"""Files between this machine and a conversation."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from threadcrew.errors import InvalidInput
from threadcrew.files.workspace import check_sizes
from threadcrew.settings.capacity import Capacity


def read_files(paths: Iterable[Path], capacity: Capacity) -> dict[str, bytes]:
    """Each file under its own name. A folder keeps its name and brings its visible files."""
    sources: dict[str, Path] = {}
    try:
        for name, path in _named(paths):
            if not sources.setdefault(name, path).samefile(path):
                raise InvalidInput(f"{sources[name]} and {path} have the same name. Rename one.")
        check_sizes({name: path.stat().st_size for name, path in sources.items()}, capacity)
        return {name: path.read_bytes() for name, path in sources.items()}
    except OSError as error:
        raise InvalidInput(f"Cannot read {error.filename}: {error.strerror}.") from None


def _named(paths: Iterable[Path]) -> Iterator[tuple[str, Path]]:
    for path in map(Path.expanduser, paths):
        if not path.is_dir():
            yield path.name, path
            continue
        for inner in sorted(path.rglob("*")):
            parts = inner.relative_to(path).parts
            hidden = any(part.startswith(".") or part == "__pycache__" for part in parts)
            if inner.is_file() and not hidden and not inner.is_symlink():
                yield "/".join([path.resolve().name, *parts]), inner


def write_files(folder: Path, contents: Mapping[str, bytes]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in contents.items():
            path = folder / name
            if not path.resolve().is_relative_to(folder.resolve()):
                raise InvalidInput(f"{path} is a link that leaves {folder}. Choose another folder.")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    except OSError as error:
        raise InvalidInput(f"Cannot write {error.filename}: {error.strerror}.") from None
