"""`threadcrew doctor`: tries each part of the set-up for real."""

import tempfile
from datetime import UTC, datetime

from rich.text import Text

from threadcrew.cli.console import TerminalProgress, out, printable
from threadcrew.errors import SetupError, ThreadcrewError
from threadcrew.models.choose import open_model
from threadcrew.models.interface import ModelRequest
from threadcrew.prompts.history import told
from threadcrew.sandbox.choose import open_sandbox
from threadcrew.sandbox.interface import INSTALLED_PACKAGES, Job, SandboxError
from threadcrew.settings import Settings
from threadcrew.store.choose import open_store
from threadcrew.teams.library import TeamLibrary
from threadcrew.text import counted
from threadcrew.tools.toolbox import Toolbox
from threadcrew.trials import Risky, Trial, installed_trials

_PROBE = f"""
import os, socket, sys
import {", ".join(INSTALLED_PACKAGES)}
assert os.getuid() != 0, "code runs as root"
assert not os.path.exists(sys.argv[1]), "code can see the host's files"
routes = open("/proc/net/route").read().splitlines()[1:]
assert not routes, "code has a network"
"""


async def diagnose(settings: Settings) -> bool:
    trials: dict[str, Trial] = {
        "Data": _try_store,
        "Teams": _try_teams,
        "Sandbox": try_sandbox,
        "Model": _try_model,
        "Tools": _try_tools,
        "HTTP API": _describe_api,
    }
    healthy = True
    for name, trial in [*trials.items(), *installed_trials().items()]:
        try:
            mark, finding = ("✓", "green"), await trial(settings)
        except ThreadcrewError as error:
            mark, finding, healthy = ("✗", "red"), str(error), False
        if finding is None:
            continue
        if isinstance(finding, Risky):
            mark, finding = ("!", "yellow"), finding.finding
        out.print(Text.assemble(mark, (f" {name}: ", "bold"), printable(finding)), soft_wrap=True)
    return healthy


async def try_sandbox(settings: Settings) -> str:
    sandbox = open_sandbox(settings, TerminalProgress())
    try:
        description = await sandbox.prepare()
        with tempfile.NamedTemporaryFile() as host_file:
            result = await sandbox.run(Job(("python", "-c", _PROBE, host_file.name)))
    finally:
        await sandbox.close()
    if result.exit_code:
        cause = result.stderr.strip().rpartition("\n")[2] or f"exit {result.exit_code}"
        raise SandboxError(f"{description} failed a trial run ({cause}). See docs/sandbox.md.")
    return f"{description} ran code as an unprivileged user, with no network and no host files."


async def _try_store(settings: Settings) -> str | Risky:
    store = open_store(settings)
    await store.open()
    try:
        await store.count("doctor", 1, expires_at=datetime.now(UTC))  # A write that does not last.
        risks = await store.risks()
    finally:
        await store.close()
    days = settings.retention_days
    kept = f"for {days:g} days after their last event" if days else "until they are deleted"
    finding = f"{store.description}. Conversations are kept {kept}."
    return Risky("\n  ".join((finding, *risks))) if risks else finding


async def _try_teams(settings: Settings) -> str:
    library = TeamLibrary(settings.teams_dir)
    library.get(settings.default_team)
    listing = library.listing()
    if listing.problems:
        raise SetupError("\n".join(listing.problems))
    return f"{counted(len(listing.teams), 'team')}; the default is {settings.default_team}."


async def _try_model(settings: Settings) -> str:
    model = open_model(settings, TerminalProgress())
    try:
        window = await model.prepare(None)
        request = ModelRequest(messages=(told("Say OK."),), max_tokens=16)
        await model.complete(request, lambda text: None)
    finally:
        await model.close()
    return f"{settings.model} answered. Its window is {window:,} tokens."


async def _try_tools(settings: Settings) -> str:
    toolbox = Toolbox(settings, ())
    try:
        tools = await toolbox.resolve(list(settings.mcp_servers))
    finally:
        await toolbox.close()
    return f"{len(settings.tools)} in Python, {len(tools)} from MCP servers."


async def _describe_api(settings: Settings) -> str:
    return (
        "open to the admin token."
        if settings.admin_token
        else "off until THREADCREW_ADMIN_TOKEN is set."
    )
