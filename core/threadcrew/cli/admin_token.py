"""Makes an admin token where the settings have none, and shows it to a person only."""

import logging
import sys

from threadcrew.access.admin_token import AdminToken
from threadcrew.cli.console import err, out
from threadcrew.cli.recipes import with_parts
from threadcrew.errors import SetupError

log = logging.getLogger("threadcrew")


async def make_if_missing(admin: AdminToken, *, has_sign_in: bool = False) -> None:
    """Output that is no terminal is some service's log, which must not hold a secret."""
    if await admin.digest():
        return
    if not sys.stdout.isatty():
        if not has_sign_in:
            log.warning(
                "The console is closed, as there is no admin token and no terminal to show one "
                "on. Run `threadcrew admin-token`, or set THREADCREW_ADMIN_TOKEN."
            )
    elif token := await admin.generate(replace=False):
        out.print("Your admin token, for /console and the HTTP API. It is shown only this once:")
        out.print(f"  {token}", style="bold", soft_wrap=True)


def renew() -> None:
    """Make and print a new admin token. The last one stops working, and so do its sessions."""
    out.print(with_parts(lambda parts: _renewed(parts.admin_token)), soft_wrap=True)
    err.print("Keep it safe: only its hash is stored, so it cannot be shown again.")


async def _renewed(admin: AdminToken) -> str | None:
    if admin.is_in_the_settings:
        raise SetupError("The admin token is set by THREADCREW_ADMIN_TOKEN. Change it there.")
    return await admin.generate(replace=True)
