"""Functions that the operator names as `module:function`."""

import importlib
import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from threadcrew.errors import SetupError


def import_function(reference: str, role: str) -> Callable[..., Any]:
    """From an installed module or one in the working folder. `role` says what it is wanted as."""
    # The working folder is searched for this import alone: a run's files may be saved there.
    folder = str(Path.cwd())
    sys.path.append(folder)
    importlib.invalidate_caches()
    try:
        found: object = pkgutil.resolve_name(reference)
    except Exception as error:
        raise SetupError(
            f"Cannot load the {role} {reference!r} ({type(error).__name__}: {error}). Write it as "
            "module:function, with the module installed or in the working folder."
        ) from error
    finally:
        del sys.path[len(sys.path) - 1 - sys.path[::-1].index(folder)]
    if not callable(found):
        raise SetupError(
            f"The {role} {reference!r} is not a function. Write it as module:function."
        )
    return found
