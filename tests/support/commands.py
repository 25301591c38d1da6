"""The command line's own parser, with the commands that entry points add."""

from importlib.metadata import entry_points

import typer
from typer.main import get_command, get_group

from threadcrew import cli


def command_tree():
    """Every command and group by its words, such as ("keys", "create"). The root has none."""
    root = get_command(cli.app)
    tree = dict(_below((), root))
    for entry in entry_points(group="threadcrew.commands"):
        tree |= _below((entry.name,), get_group(entry.load()))
    return tree


def _below(words, command):
    yield words, command
    if isinstance(command, typer.core.TyperGroup):
        context = typer.Context(command)
        for name in command.list_commands(context):
            yield from _below((*words, name), command.get_command(context, name))
