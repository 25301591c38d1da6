"""`threadcrew keys`."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

from threadcrew.access.keys import Key
from threadcrew.access.scopes import KEY_SCOPES
from threadcrew.cli.console import err, out
from threadcrew.cli.recipes import OPERATOR, with_parts

app = typer.Typer(no_args_is_help=True, help="Make and revoke keys for the HTTP API and MCP.")

_SCOPES_HELP = " ".join(f"{scope}: {meaning}" for scope, meaning in KEY_SCOPES.items())


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="Who holds it, such as nightly-build.")],
    scope: Annotated[
        list[str] | None, typer.Option(help=f"Repeatable; by default only ask. {_SCOPES_HELP}")
    ] = None,
    team: Annotated[list[str] | None, typer.Option(help="Only this team. Repeatable.")] = None,
    post_to: Annotated[
        str | None,
        typer.Option(help="A channel that sees its runs and approves them, as slack:C024BE91L."),
    ] = None,
    days: Annotated[int | None, typer.Option(min=1, max=36500, help="Until it expires.")] = None,
) -> None:
    """Make a key. Its token alone goes to standard output, and is never shown again."""
    expires_at = datetime.now(UTC) + timedelta(days=days) if days else None
    key, token = with_parts(
        lambda parts: parts.keys.create(
            name,
            by=OPERATOR,
            scopes=scope or ["ask"],
            teams=team or (),
            post_to=post_to,
            expires_at=expires_at,
        )
    )
    err.print(f"{_in_words(key)}\nKeep this token now. It cannot be shown again.", soft_wrap=True)
    out.print(token, soft_wrap=True)


@app.command("list")
def list_keys() -> None:
    """List the keys, each with its ID and its last use."""
    keys = with_parts(lambda parts: parts.keys.all())
    for key in keys:
        used = f"last used {key.last_used_at:%Y-%m-%d}" if key.last_used_at else "never used"
        out.print(f"{_in_words(key)}; {used}", soft_wrap=True)
    if not keys:
        err.print("There are no keys. Make one with `threadcrew keys create NAME`.")


@app.command()
def revoke(id: Annotated[str, typer.Argument(help="As `keys list` shows it.")]) -> None:
    """Revoke a key. A running server refuses it at once."""
    key = with_parts(lambda parts: parts.keys.revoke(id, by=OPERATOR))
    out.print(f"Revoked {key.id} ({key.name}).")


def _in_words(key: Key) -> str:
    facts = [
        f"{key.id}  {key.name}  {key.state}",
        f"scopes: {', '.join(key.scopes)}",
        key.teams and f"teams: {', '.join(key.teams)}",
        key.post_to and f"posts to {key.post_to}",
        key.expires_at and f"until {key.expires_at:%Y-%m-%d}",
    ]
    return "; ".join(fact for fact in facts if isinstance(fact, str))
