"""Finds the commands and variables in a doc's shell text, and gives them to their real parsers."""

import re
import shlex
from functools import cache

from tests.support.commands import command_tree

_tree = cache(command_tree)


def simple_commands(script):
    """The words of each, also of those inside `$(…)` and `sh -c '…'`."""
    for line in script.replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split, words = True, []
        for word in [*lexer, ";"]:
            if words[-1:] in (["-c"], ["-ec"]) and "sh" in words:
                yield from simple_commands(word)
            elif word.strip("();<>|&"):
                words.append(word)
            elif words:
                yield words
                words = []


def variables(script):
    words = (word for command in simple_commands(script) for word in command)
    return dict(word.split("=", 1) for word in words if re.match(r"[A-Z][A-Z_]*=", word))


def invocations(script):
    """The arguments of each call of `threadcrew`."""
    return [
        it[it.index("threadcrew") + 1 :] for it in simple_commands(script) if "threadcrew" in it
    ]


def command_for(arguments):
    """The command that they name, and the arguments that are left for it."""
    depth = max(n for n in range(len(arguments) + 1) if tuple(arguments[:n]) in _tree())
    return _tree()[tuple(arguments[:depth])], arguments[depth:]


def parse(arguments):
    """Raises what the command line would report as bad usage."""
    command, rest = command_for(arguments)
    assert not hasattr(command, "list_commands"), f"There is no command {arguments}."
    command.make_context("threadcrew", list(rest))
