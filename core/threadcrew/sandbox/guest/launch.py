"""Turns a child of the runner into the command."""

import gc
import json
import os
import signal
import subprocess
import sys
import time
import traceback
from pathlib import Path
from typing import NoReturn, TypedDict

from . import script
from .environment import INSTALLED_MODULES, OFFICE_MODULES, pip_variables, proxy_variables
from .limits import ENFORCEMENTS
from .protocol import MORE_REQUIREMENTS, REQUIREMENTS, WORKSPACE, Request


class Order(TypedDict):
    request: Request
    enforcement: str
    proxy_port: int


def become_command() -> NoReturn:
    exit_code = 126
    try:
        order = _await_order()
        request = order["request"]
        ENFORCEMENTS[order["enforcement"]](request).restrict_child()
        os.chdir(WORKSPACE)
        os.environ["PWD"] = WORKSPACE
        os.environ["TZ"] = request["timezone"]
        time.tzset()  # This interpreter started before anyone knew whose job it would run.
        os.environ.update(proxy_variables(order["proxy_port"], request["own_names"]))
        exit_code = _install(request["package_index"]) or _run(request)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(exit_code)


def _await_order() -> Order:
    """It comes on standard input, which the command then finds empty."""
    with os.fdopen(0, "rb", closefd=False) as pipe, Path(os.devnull).open("rb") as nothing:
        order: Order = json.loads(pipe.readline())
        os.dup2(nothing.fileno(), 0)
    return order


def _install(index: str | None) -> int:
    if index is None:
        return 0
    os.environ.update(pip_variables(index))
    INSTALLED_MODULES.mkdir(parents=True)
    sys.path.insert(len(sys.path) - (OFFICE_MODULES in sys.path), str(INSTALLED_MODULES))
    if not (lists := [f"-r{n}" for n in (REQUIREMENTS, MORE_REQUIREMENTS) if Path(n).is_file()]):
        return 0
    pip = ["pip", "install", "--quiet", "--no-warn-script-location", *lists]
    return subprocess.run(pip, stdout=sys.stderr).returncode and 1


def _run(request: Request) -> int:
    command, show_value = request["command"], request["show_value"]
    program, *arguments = command
    sources = _import_from(request["import_paths"])
    if program == "python" and arguments and is_script(Path(arguments[0])):
        if not any(map(_would_replace_a_loaded_module, [Path(arguments[0]).parent, *sources])):
            return _run_here(arguments, show_value)
        if show_value:
            command = ["run-python", *arguments]
    elif program == "node" and show_value:
        command = ["run-node", *arguments]
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        print(f"{program}: {error.strerror}", file=sys.stderr)
        return 127 if isinstance(error, FileNotFoundError) else 126


def _import_from(folders: list[str]) -> list[Path]:
    """Ahead of what is installed, or a project's tests could pass on another copy of it."""
    if folders:
        startup, *others = os.environ["PYTHONPATH"].split(":")
        os.environ["PYTHONPATH"] = ":".join([startup, *folders, *others])
        sys.path[:0] = folders
    return [Path(folder) for folder in folders]


def is_script(path: Path) -> bool:
    return path.suffix == ".py" and path.is_file()


def _would_replace_a_loaded_module(folder: Path) -> bool:
    """In a new interpreter the script's own `random.py` wins, and so it must here."""
    modules = [*folder.glob("*.py"), *(init.parent for init in folder.glob("*/__init__.py"))]
    return Path("matplotlibrc").exists() or any(each.stem in sys.modules for each in modules)


def _run_here(arguments: list[str], show_value: bool) -> int:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()  # Or every fork would draw the same numbers.
    return script.run(arguments, show_value=show_value)


if __name__ == "__main__":
    del sys.path[0]
    gc.freeze()
    become_command()
