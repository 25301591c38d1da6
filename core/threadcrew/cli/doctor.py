"""`threadcrew doctor`: tries each part of the set-up for real."""

import asyncio
from collections.abc import AsyncIterator, Container, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from rich.text import Text

from threadcrew.access.admin_token import UNGUESSABLE_BYTES
from threadcrew.cli.console import TerminalProgress, out
from threadcrew.cli.model_trial import try_model
from threadcrew.crew.saved_teams import library_of
from threadcrew.diagnostics import Diagnostic, Risky, installed_diagnostics
from threadcrew.display import printable
from threadcrew.errors import SetupError, ThreadcrewError
from threadcrew.files.repositories import default_branch
from threadcrew.hosts import Host
from threadcrew.memory.skills import Skills
from threadcrew.sandbox.choose import open_sandbox
from threadcrew.sandbox.interface import (
    INSTALLED_PACKAGES,
    OFFICE_PACKAGES,
    Contents,
    Job,
    Sandbox,
    SandboxError,
)
from threadcrew.sandbox.proving import try_each_limit
from threadcrew.sandbox.shipped import wants_office
from threadcrew.settings import Settings
from threadcrew.settings.databases import Allowed
from threadcrew.store.choose import opened_store
from threadcrew.teams.library import TeamLibrary
from threadcrew.text import counted
from threadcrew.tools.databases import engine_for
from threadcrew.tools.toolbox import Toolbox


async def diagnose(settings: Settings) -> bool:
    diagnostics: dict[str, Diagnostic] = {
        "Data": _try_store,
        "Teams": _try_teams,
        "Skills": _try_skills,
        "Sandbox": _try_limits,
        "Network": _try_network,
        "Model": try_model,
        "Tools": _try_tools,
        "Databases": _try_databases,
        "Repositories": _try_repositories,
        "HTTP API": _describe_api,
        "Sign-in": _try_sign_in,
    }
    healthy = True
    for name, diagnostic in [*diagnostics.items(), *installed_diagnostics().items()]:
        try:
            mark, finding = ("✓", "green"), await diagnostic(settings)
        except ThreadcrewError as error:
            mark, finding, healthy = ("✗", "red"), str(error), False
        if finding is None:
            continue
        if isinstance(finding, Risky):
            mark, finding = ("!", "yellow"), finding.finding
        out.print(Text.assemble(mark, (f" {name}: ", "bold"), printable(finding)), soft_wrap=True)
    return healthy


async def try_sandbox(settings: Settings) -> str:
    """Only whether code runs, which is quick."""
    async with _working_sandbox(settings) as sandbox:
        return f"Code runs in {await sandbox.prepare()}."


def describe_languages(settings: Settings, programs: Container[str]) -> str:
    languages = replace(settings.language_table, installed=programs)
    runs = {each.name: languages.can_run(each) for each in reversed(languages.all)}
    present = ", ".join(name for name in reversed(runs) if runs[name])
    absent = ", ".join(name for name in reversed(runs) if not runs[name])
    return f"It runs {present}." + f" It lacks {absent}." * bool(absent)


def describe_gaps(settings: Settings, contents: Contents) -> Iterator[str]:
    if not wants_office(settings):
        return
    lacking = [name for name in OFFICE_PACKAGES if name not in contents.packages]
    lacking += [] if contents.has_fonts else ["fonts for Asian scripts"]
    if lacking:
        yield f"It lacks {', '.join(lacking)}. `threadcrew sandbox build` adds them now."
    if not contents.has_git:
        yield (
            "It lacks git. For bubblewrap, install git on this machine. For Docker, run "
            "`threadcrew sandbox build --apt git`."
        )


@asynccontextmanager
async def _working_sandbox(settings: Settings) -> AsyncIterator[Sandbox]:
    sandbox = open_sandbox(
        settings.model_copy(update={"sandbox_spares": 0}), TerminalProgress(), "not_now"
    )
    try:
        description = await sandbox.prepare()
        result = await sandbox.run(Job(("python", "-c", f"import {', '.join(INSTALLED_PACKAGES)}")))
        if result.exit_code:
            cause = result.stderr.strip().rpartition("\n")[2] or f"exit {result.exit_code}"
            raise SandboxError(f"{description} failed a trial run ({cause}). See docs/sandbox.md.")
        yield sandbox
    finally:
        await sandbox.close()


async def _try_limits(settings: Settings) -> str:
    async with _working_sandbox(settings) as sandbox:
        description, programs = await sandbox.prepare(), await sandbox.programs()
        contents, limits = await sandbox.contents(), await try_each_limit(sandbox)
    held = f"Tried, and held: {', '.join(name for name in limits if limits[name])}."
    if failed := ", ".join(name for name in limits if not limits[name]):
        raise SandboxError(f"{description} did not hold: {failed}. See docs/security.md.\n  {held}")
    lines = [f"{description} ran code. {describe_languages(settings, programs)}", held]
    return "\n  ".join([*lines, *describe_gaps(settings, contents)])


async def _try_sign_in(settings: Settings) -> str | Risky | None:
    if settings.oidc is None:
        return None
    from threadcrew.access.provider import Provider  # Authlib is slow to import.

    await Provider(settings.oidc).check()
    answers = f"{settings.oidc.issuer} answers. Only signing in tries the client's secret."
    if not any(members.emails or members.groups for members in settings.roles.values()):
        return Risky(f"{answers} Nobody has a role yet. See docs/sign-in.md.")
    return answers


async def _try_skills(settings: Settings) -> str | None:
    skills = Skills(settings.skills_dir)
    skills.check(*TeamLibrary(settings.teams_dir).listing().teams)
    names = skills.names()
    return f"{counted(len(names), 'skill')}: {', '.join(names)}." if names else None


async def _try_network(settings: Settings) -> str | Risky | None:
    allowed = settings.sandbox_hosts
    refused = [
        f"{host} (team {team.name})"
        for team in TeamLibrary(settings.teams_dir).listing().teams
        for host in team.sandbox.hosts
        if not Host.parse(host).is_among(allowed)
    ]
    if refused:
        return Risky(f"THREADCREW_SANDBOX_HOSTS does not allow {', '.join(refused)}.")
    if any(Host.parse(host).name == "*" for host in allowed):
        return Risky("A team may list any host, so code could send a workspace anywhere.")
    return f"Teams may list {', '.join(allowed)}." if allowed else None


async def _try_store(settings: Settings) -> str | Risky:
    async with opened_store(settings) as store:
        await store.try_writing()
        risks = await store.risks()
    days = settings.retention_days
    kept = f"for {days:g} days after their last event" if days else "until they are deleted"
    finding = f"{store.description}. Conversations are kept {kept}."
    return Risky("\n  ".join((finding, *risks))) if risks else finding


async def _try_teams(settings: Settings) -> str:
    library = TeamLibrary(settings.teams_dir)
    with suppress(ThreadcrewError):  # The store's own check says what is wrong with it.
        library = await library_of(settings)
    library.get(settings.default_team)
    listing = library.listing()
    if listing.problems:
        raise SetupError("\n".join(listing.problems))
    return f"{counted(len(listing.teams), 'team')}; the default is {settings.default_team}."


async def _try_tools(settings: Settings) -> str:
    toolbox = Toolbox(settings, ())
    try:
        tools = await toolbox.resolve(list(settings.mcp_servers))
    finally:
        await toolbox.close()
    return f"{len(settings.tools)} in Python, {len(tools)} from MCP servers."


async def _try_databases(settings: Settings) -> str | Risky | None:
    risks = []
    for name, database in settings.databases.items():
        if risk := await asyncio.to_thread(engine_for(name, database).risk):
            risks.append(f"{name}: {risk} Connect as a user who has only SELECT.")
    finding = f"{', '.join(settings.databases)} answered."
    return (
        Risky("\n  ".join([finding, *risks])) if risks else finding if settings.databases else None
    )


async def _try_repositories(settings: Settings) -> str | Risky | None:
    answered, failures, risks = [], [], []
    for name, repository in settings.repositories.items():
        try:
            answered.append(f"{name} ({await default_branch(repository)})")
        except ThreadcrewError as error:
            failures.append(f"{name}: {error}.")
        if repository.allowed == Allowed():
            risks.append(f"{name}: nobody may use it. Name them in `allowed`.")
        if repository.token and repository.url.startswith("http:"):
            risks.append(f"{name}: its token is sent unencrypted. Use https.")
    findings = [*failures, *([f"{', '.join(answered)} answered."] if answered else []), *risks]
    if failures:
        raise SetupError("\n  ".join(findings))
    return Risky("\n  ".join(findings)) if risks else "".join(findings) or None


async def _describe_api(settings: Settings) -> str | Risky:
    if not settings.admin_token:
        return "open to API keys, and to a token from the first start or `threadcrew admin-token`."
    if len(settings.admin_token.get_secret_value().strip().encode()) < UNGUESSABLE_BYTES:
        return Risky(
            "open to the admin token, which is short, so wrong guesses from your own address can "
            f"hold up your sign-in. Use {UNGUESSABLE_BYTES} or more random characters."
        )
    return "open to the admin token."
