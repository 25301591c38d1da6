"""Python imports this at start-up in the sandbox, before the workspace is on its path."""

import importlib
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

INSTALLED = sys.path.copy()


class PyplotLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        importlib.import_module("threadcrew_figures").keep_figures(module)


class Finder:
    def find_spec(
        self, name: str, path: "list[str] | None", target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name == "pytest":  # `python -m pytest` would otherwise prefer a pytest.py.
            return PathFinder.find_spec(name, INSTALLED)
        if name == "matplotlib.pyplot":
            spec = PathFinder.find_spec(name, path)
            if spec and spec.origin:
                spec.loader = PyplotLoader(name, spec.origin)
            return spec
        return None


sys.meta_path.insert(0, Finder())  # type: ignore[arg-type]

# Newer Pythons do this themselves. Without it, `Pool()` starts a process for each host core.
if sys.version_info < (3, 13) and "PYTHON_CPU_COUNT" in os.environ:
    os.cpu_count = lambda: int(os.environ.get("PYTHON_CPU_COUNT", 1))
