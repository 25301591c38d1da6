"""Buttons and forms. They are only drawn: a click finds its way by id, even after a restart."""

from collections.abc import Sequence
from typing import Any, TypeVar

import discord
from discord import ui

from threadcrew_bots.discord.markup import cut
from threadcrew_bots.outgoing import Button, Form

MAX_FIELDS = 5
MAX_FIELD_CHARACTERS = 4000
MAX_CHOICES = 25
TASK, TEAM = "task", "team"

_STYLES = {
    "plain": discord.ButtonStyle.secondary,
    "primary": discord.ButtonStyle.success,
    "danger": discord.ButtonStyle.danger,
}
_Drawn = TypeVar("_Drawn", ui.View, ui.Modal)


def view(buttons: Sequence[Button]) -> ui.View:
    items = [
        ui.Button[Any](label=cut(each.label, 80), custom_id=each.value, style=_STYLES[each.style])
        for each in buttons
    ]
    return _drawn(ui.View(), items)


def modal(form: Form) -> ui.Modal:
    boxes = [_box(field.name, field.label, field.value) for field in form.fields]
    # Discord names the button itself, so the title has to say what it does.
    title = form.title if form.submit == "Send" else f"{form.title} (Submit: {form.submit})"
    return _drawn(ui.Modal(title=cut(title, 45), custom_id=form.value), boxes)


def request_modal(id: str, teams: Sequence[str]) -> ui.Modal:
    parts = [_box(TASK, "What should the team do with this message?", "")]
    if options := [discord.SelectOption(label=name) for name in teams[:MAX_CHOICES]]:
        menu = ui.Select[Any](custom_id=TEAM, options=options, required=False)
        parts.append(ui.Label(text="Team, if not the usual one", component=menu))
    return _drawn(ui.Modal(title="Ask the crew", custom_id=id), parts)


def filled_in(submitted: Any) -> dict[str, str]:
    """What each box or menu of a form held, by its id."""
    rows = submitted.get("components", ())
    inputs = [each for row in rows for each in row.get("components") or [row["component"]]]
    return {
        each["custom_id"]: each.get("value") or "".join(each.get("values") or ()) for each in inputs
    }


def _box(name: str, label: str, value: str) -> ui.Label[Any]:
    box = ui.TextInput[Any](
        custom_id=name,
        style=discord.TextStyle.paragraph,
        default=value or None,
        required=not value,
        max_length=MAX_FIELD_CHARACTERS,
    )
    return ui.Label(text=cut(label, 45), component=box)


def _drawn(holder: _Drawn, items: Sequence[ui.Item[Any]]) -> _Drawn:
    for item in items:
        holder.add_item(item)
    holder.stop()  # Or the library would keep it in memory, and wait for its clicks.
    return holder
