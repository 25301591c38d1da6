"""Copies the running Python, so that a sandbox can use it without seeing where it lives."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from threadcrew.sandbox.bubblewrap.command import SYSTEM_PATHS

INSIDE = Path("/opt/sandbox")
"""Where a sandbox has the copy, which is laid out as a virtual environment."""

ENVIRONMENT = {
    "PATH": f"{INSIDE}/bin:/usr/bin:/bin",
    # Some builds, such as pyenv's, look for libpython under the path that they were built for.
    "LD_LIBRARY_PATH": f"{INSIDE}/libpython",
}

_STDLIB = Path(os.__file__).parent
_NOT_NEEDED = shutil.ignore_patterns(
    *("site-packages", "dist-packages", "sitecustomize.py", "config-*", "*.opt-?.pyc"),
    *("test", "idlelib", "ensurepip", "lib2to3", "turtledemo"),
)


def identity() -> str:
    return f"{sys.version} {sys.base_prefix}"


def copy_interpreter(target: Path) -> Path:
    """Returns the folder that packages are to be installed in."""
    executable = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
    base = target / "base"
    stdlib = base / sys.platlibdir / _STDLIB.name
    for folder in (base / "bin", base / "lib", target / "bin", target / "libpython"):
        folder.mkdir(parents=True)

    shutil.copy(executable, base / "bin/python3")
    shutil.copytree(_STDLIB, stdlib, ignore=_NOT_NEEDED, ignore_dangling_symlinks=True)
    for library in _private_libraries([executable, *_STDLIB.glob("lib-dynload/*.so")]):
        shutil.copy(library, base / "lib")
        if library.name.startswith("libpython"):
            (target / "libpython" / library.name).symlink_to(f"../base/lib/{library.name}")

    (target / "bin/python3").symlink_to("../base/bin/python3")
    (target / "pyvenv.cfg").write_text(
        f"home = {INSIDE}/base/bin\ninclude-system-site-packages = false\n"
    )
    return target / "lib" / _STDLIB.name / "site-packages"


def _private_libraries(binaries: list[Path]) -> list[Path]:
    """The shared libraries that the binaries load from where a sandbox cannot look."""
    listing = subprocess.run(["ldd", *binaries], capture_output=True, text=True).stdout
    libraries = map(Path, re.findall(r"=> (/.*) \(0x", listing))
    by_name = {library.name: library for library in libraries}
    return [
        library
        for library in by_name.values()
        if not any(library.resolve().is_relative_to(path) for path in SYSTEM_PATHS)
    ]
