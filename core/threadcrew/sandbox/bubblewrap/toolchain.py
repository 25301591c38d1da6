"""Builds, once, the read-only folders that stand in for an image: Python, packages, runner."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from filelock import FileLock

from threadcrew.progress import Progress
from threadcrew.sandbox import shipped
from threadcrew.sandbox.bubblewrap import interpreter
from threadcrew.sandbox.interface import SandboxError
from threadcrew.settings import Settings

# Enough for `whoami` and "localhost" to work as they do in a container.
_ETC = {
    "etc/passwd": b"nobody:x:65534:65534::/tmp:/bin/bash\n",
    "etc/group": b"nogroup:x:65534:\n",
    "etc/hosts": b"127.0.0.1 localhost sandbox\n",
}


class Toolchain:
    def __init__(self, cache: Path, settings: Settings) -> None:
        self._cache = cache
        extras = settings.sandbox_packages
        added = {"extras.txt": shipped.one_a_line(extras)} if extras else {}
        self._lists = [{"requirements.txt": each, **added} for each in shipped.core_lists()]
        self._pythons = [self._folder("python", files) for files in self._lists]
        self._office = self._folder("office", shipped.office_files())
        self._wants_office = shipped.wants_office(settings)

    def prepare(self, progress: Progress) -> tuple[dict[str, str], bool]:
        """For each path in the sandbox, what in the cache to mount, and whether that is all."""
        python = next(filter(Path.exists, self._pythons), None) or self._build_python(progress)
        files = shipped.guest_files() | _ETC
        guest = self._folder("guest", files)

        def build_guest(target: Path) -> None:
            _write(files, target)
            _run_python("-m", "compileall", "-q", target)  # Or each sandbox's start would do it.

        build_once(guest, build_guest)
        has_office = self._wants_office and self._office.exists()
        mounts = {
            str(interpreter.INSIDE): python.name,
            shipped.GUEST_PARENT: guest.name,
            **{f"/{name}": f"{guest.name}/{name}" for name in _ETC},
            **({shipped.OFFICE: self._office.name} if has_office else {}),
        }
        return mounts, python == self._pythons[0] and has_office == self._wants_office

    def upgrade(self, progress: Progress, *, in_background: bool) -> None:
        def build_office(target: Path) -> None:
            with progress.task(shipped.OFFICE_TITLE):
                _write(shipped.office_files(), target)
                _run_python(target / "install_office.py", gently=in_background)

        self._build_python(progress)
        if self._wants_office:
            build_once(self._office, build_office, lane="office")

    def _build_python(self, progress: Progress) -> Path:
        def build(target: Path) -> None:
            with progress.task("Installing numpy, pandas and other packages for the sandbox, once"):
                _write(self._lists[0], target)
                _install_python(target)

        build_once(self._pythons[0], build)
        return self._pythons[0]

    def _folder(self, kind: str, files: Mapping[str, bytes]) -> Path:
        return self._cache / f"{kind}-{shipped.content_hash(files, interpreter.identity())}"


def build_once(folder: Path, build: Callable[[Path], None], lane: str = "toolchain") -> None:
    """The folder appears whole or not at all, however many processes try and whichever die.

    A build waits only for others in its lane.
    """
    if folder.exists():
        return
    suffix = ".partial" if lane == "toolchain" else f".partial-{lane}"

    def clear_away() -> None:
        for unfinished in folder.parent.glob(f"*{suffix}"):
            shutil.rmtree(unfinished, ignore_errors=True)

    with FileLock(folder.parent / f"{lane}.lock"):
        if folder.exists():
            return
        clear_away()
        # A new name each time, since the installer of a killed process may still be writing.
        partial = Path(tempfile.mkdtemp(suffix=suffix, dir=folder.parent))
        try:
            build(partial)
            _open_to_all(partial)
            partial.rename(folder)
        finally:
            clear_away()  # With whatever such an installer has written since.


def _install_python(target: Path) -> None:
    packages = interpreter.copy_interpreter(target)
    extras = target / "extras.txt"
    _run_python(
        *("-m", "pip", "install", "--quiet", "--no-input", "--no-user", "--only-binary=:all:"),
        *("--target", packages, "-r", target / "requirements.txt"),
        *(("-r", extras) if extras.exists() else ("--no-deps",)),
    )
    # Nothing can be cached from inside, where all of this is read-only.
    _run_python("-m", "compileall", "-q", target / "base")
    _run_python(
        *("-S", "-c", "import matplotlib.font_manager"),
        environment={
            **{name: value for name, value in os.environ.items() if name == "LD_LIBRARY_PATH"},
            "HOME": str(target),
            "PYTHONPATH": str(packages),
            "MPLCONFIGDIR": str(target / "matplotlib"),
        },
    )


def _run_python(
    *arguments: str | Path, environment: Mapping[str, str] | None = None, gently: bool = False
) -> None:
    done = subprocess.run(
        [*(("nice", "-n", "19") if gently else ()), sys.executable, "-P", *arguments],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if done.returncode != 0:
        last_lines = " ".join(done.stdout.strip().splitlines()[-2:])[-500:]
        raise SandboxError(
            f"Its Python packages could not be installed ({last_lines}). Check that pip can "
            "reach a package index, that any added package is spelled right, and that the disk "
            "has 1 GB free."
        )


def _write(files: Mapping[str, bytes], target: Path) -> None:
    for name, content in files.items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (target / name).write_bytes(content)
        (target / name).chmod(shipped.mode_of(content))


def _open_to_all(folder: Path) -> None:
    """Whatever the umask, since the sandbox may run as another user."""
    for path in (folder, *folder.rglob("*")):
        if not path.is_symlink():
            path.chmod(0o755 if path.stat().st_mode & 0o100 else 0o644)
