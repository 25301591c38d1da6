"""Builds, once, the read-only folders that stand in for an image: Python, and the runner."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from filelock import FileLock

from threadcrew.progress import Progress
from threadcrew.sandbox import shipped
from threadcrew.sandbox.bubblewrap import interpreter
from threadcrew.sandbox.interface import SandboxError

# Enough for `whoami` and "localhost" to work as they do in a container.
_ETC = {
    "etc/passwd": b"nobody:x:65534:65534::/tmp:/bin/bash\n",
    "etc/group": b"nogroup:x:65534:\n",
    "etc/hosts": b"127.0.0.1 localhost sandbox\n",
}


def prepare_toolchain(cache: Path, extras: Sequence[str], progress: Progress) -> dict[str, str]:
    """Returns, for each path in the sandbox, what in the cache to mount there."""
    requirements = shipped.image_files("requirements.txt")
    if extras:
        requirements["extras.txt"] = shipped.one_a_line(extras)
    guest = shipped.guest_files() | _ETC
    python_folder = f"python-{shipped.content_hash(requirements, interpreter.identity())}"
    guest_folder = f"guest-{shipped.content_hash(guest, interpreter.identity())}"

    def build_python(target: Path) -> None:
        with progress.task("Installing numpy, pandas and other packages for the sandbox, once"):
            _write(requirements, target)
            _install_python(target)

    def build_guest(target: Path) -> None:
        _write(guest, target)
        _run_python("-m", "compileall", "-q", target)  # Or each sandbox's start would do it.

    build_once(cache / python_folder, build_python)
    build_once(cache / guest_folder, build_guest)
    return {
        str(interpreter.INSIDE): python_folder,
        shipped.GUEST_PARENT: guest_folder,
        **{f"/{name}": f"{guest_folder}/{name}" for name in _ETC},
    }


def build_once(folder: Path, build: Callable[[Path], None]) -> None:
    """The folder appears whole or not at all, however many processes try and whichever die."""
    if folder.exists():
        return
    with FileLock(folder.parent / "toolchain.lock"):
        if folder.exists():
            return
        for abandoned in folder.parent.glob("*.partial"):
            shutil.rmtree(abandoned, ignore_errors=True)
        # A new name each time, since the installer of a killed process may still be writing.
        partial = Path(tempfile.mkdtemp(suffix=".partial", dir=folder.parent))
        try:
            build(partial)
            _open_to_all(partial)
            partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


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


def _run_python(*arguments: str | Path, environment: Mapping[str, str] | None = None) -> None:
    done = subprocess.run(
        [sys.executable, "-P", *arguments],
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
            "has 500 MB free."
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
