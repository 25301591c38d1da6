"""Runs a script as `python SCRIPT` would, in an interpreter that has already started."""

import ast
import atexit
import builtins
import gc
import io
import re
import sys
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

# A program often ends on a call that is made for its effect, and whose result is only noise.
_CALLED_FOR_EFFECT = re.compile(
    r"(plt|shutil|subprocess)\..*|os\.system|.*\.(write\w*|seek|to_sql|set_\w+)|main|.*\.main"
)
_OPAQUE = re.compile(r"<[\w.]+[ :].*>|\A<.*>\Z")

_replaced: list[ModuleType] = []  # The module that is running us has to stay alive.


def run(arguments: list[str], *, show_value: bool) -> int:
    """Returns the exit code. After that the process is good for nothing but `os._exit`."""
    path = Path(arguments[0]).absolute()
    sys.argv = arguments
    sys.path.insert(0, str(path.parent))
    exit_code = _run_as_main(path, show_value)
    _finish(path.parent)
    return exit_code


def _run_as_main(path: Path, show_value: bool) -> int:
    main = ModuleType("__main__")
    loader = SourceFileLoader("__main__", str(path))
    vars(main).update(__file__=str(path), __builtins__=builtins, __loader__=loader, __cached__=None)
    _replaced.append(sys.modules["__main__"])
    sys.modules["__main__"] = main
    try:
        tree = compile(path.read_bytes(), path, "exec", ast.PyCF_ONLY_AST)
        assert isinstance(tree, ast.Module)
        last = _take_final_expression(tree) if show_value else None
        body, ending = compile(tree, path, "exec"), last and compile(last, path, "eval")
        exec(body, vars(main))
        if ending:
            _show(eval(ending, vars(main)))
    except SystemExit as exit:
        if exit.code is None or isinstance(exit.code, int):
            return (exit.code or 0) & 0xFF
        print(exit.code, file=sys.stderr)
        return 1
    except BaseException as error:
        frames = error.__traceback__ and error.__traceback__.tb_next  # Without this function's.
        sys.last_value = error
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        return 1
    return 0


def _take_final_expression(tree: ast.Module) -> ast.Expression | None:
    match tree.body[-1:]:
        case [ast.Expr(ast.Constant(str() | None) | ast.Constant(builtins.Ellipsis))]:
            return None
        case [ast.Expr(ast.Call(called))] if _CALLED_FOR_EFFECT.fullmatch(ast.unparse(called)):
            return None
        case [ast.Expr(value)]:
            tree.body.pop()
            return ast.Expression(value)
        case _:
            return None


def _show(value: object) -> None:
    if value is None or type(value).__module__.startswith("matplotlib"):
        return
    text = str(value)
    if isinstance(value, str) or not _OPAQUE.search(text[:1000]):
        print(text)


def _finish(folder: Path) -> None:
    """What an interpreter does at its end, short of unloading the libraries, which is slow."""
    if threading := sys.modules.get("threading"):
        threading._shutdown()
    atexit._run_exitfuncs()
    _flush_files()
    for name in [name for name, module in sys.modules.copy().items() if _is_from(folder, module)]:
        del sys.modules[name]
    gc.collect()
    _flush_files()


def _is_from(folder: Path, module: object) -> bool:
    return type(module) is ModuleType and str(vars(module).get("__file__")).startswith(f"{folder}/")


def _flush_files() -> None:
    for each in gc.get_objects():
        if type(each) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with suppress(OSError, ValueError):
                each.flush()
