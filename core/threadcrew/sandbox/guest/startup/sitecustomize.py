"""Python imports this at start-up in the sandbox, before the workspace is on its path."""

import importlib
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

OFFICE = "/opt/office/packages"
# These two read a table alike wherever they run, and start sooner, without pyarrow behind pandas.
_READS_TABLES = sys.argv[0].endswith(("/guest/bin/preview-files", "/guest/bin/run-sql"))
if os.path.isdir(OFFICE) and not _READS_TABLES:  # noqa: PTH112  (pathlib is slow to import.)
    sys.path.append(OFFICE)  # Last, so that a version that the operator chose wins.

INSTALLED = sys.path.copy()

ADAPTED = {
    "matplotlib.pyplot": ("threadcrew_figures", "keep_figures"),
    "matplotlib.text": ("threadcrew_lettering", "draw_as_typed"),
    "pandas": ("threadcrew_display", "set_up_pandas"),
    "PIL.Image": ("threadcrew_display", "keep_shown_images"),
    "plotly.io._renderers": ("threadcrew_display", "keep_shown_pages"),
}
"""Libraries, each with the function that fits it to a sandbox once it is imported."""


class AdaptingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        if self.path.startswith("/workspace/"):  # The code's own `pandas.py` is no library.
            return
        ours, function = ADAPTED[self.name]
        getattr(importlib.import_module(ours), function)(module)


class Finder:
    def find_spec(
        self, name: str, path: "list[str] | None", target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name == "pytest":  # `python -m pytest` would otherwise prefer a pytest.py.
            return PathFinder.find_spec(name, INSTALLED)
        if name in ADAPTED:
            spec = PathFinder.find_spec(name, path)
            if spec and spec.origin:
                spec.loader = AdaptingLoader(name, spec.origin)
            return spec
        return None


sys.meta_path.insert(0, Finder())  # type: ignore[arg-type]

# Newer Pythons do this themselves. Without it, `Pool()` starts a process for each host core.
if sys.version_info < (3, 13) and "PYTHON_CPU_COUNT" in os.environ:
    os.cpu_count = lambda: int(os.environ.get("PYTHON_CPU_COUNT", 1))
