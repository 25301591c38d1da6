"""Puts into words what became of a job's connections, and which setting would change it."""

import re
from collections.abc import Iterator, Mapping

from threadcrew.effects import needs
from threadcrew.effects.context import Context
from threadcrew.hosts import Host
from threadcrew.sandbox.interface import Job, JobResult, Refusal

_SETTING = r"(?:the team's sandbox\.hosts|the setting sandbox_\w+)"
_REMEDY = re.compile(
    rf"(?:whose private address is not|which has to be listed) in {_SETTING}(?: and in {_SETTING})?"
)


def lacking(context: Context, blocked: Mapping[str, Refusal]) -> str:
    """What follows "it needs"."""
    return "; ".join(
        f"a connection to {host}, {_remedy(context, host, refusal)}"
        for host, refusal in blocked.items()
    )


def notes(context: Context, job: Job, result: JobResult, *, lacking: str | None) -> Iterator[str]:
    if lacking:
        if result.reached:
            yield f"Before that, it had reached {', '.join(result.reached)}."
        return
    for host, refusal in result.blocked.items():
        yield f"Blocked: a connection to {host}, {_remedy(context, host, refusal)}."
    if not job.policy.hosts:
        return
    if needs.found_no_network(result):
        yield "The only way out is the HTTP proxy in $HTTPS_PROXY, which urllib and curl use."
    if job.package_index and (module := needs.missing_module(result, job.files)):
        yield f"{module} is not installed. A `pip install` line above the code installs a package."


def without_remedies(text: str) -> str:
    """For a stranger, who can change no setting and need not learn what a name resolves to."""
    return _REMEDY.sub("which is not allowed", text)


def _remedy(context: Context, entry: str, refusal: Refusal) -> str:
    if refusal == "private_address":
        return "whose private address is not in the setting sandbox_private_addresses"
    lists = {
        "the team's sandbox.hosts": context.run.team.sandbox.hosts,
        "the setting sandbox_hosts": context.services.settings.sandbox_hosts,
    }
    missing = [name for name, hosts in lists.items() if not Host.parse(entry).is_among(hosts)]
    if not missing:
        return "which was not on the card that was approved"
    return f"which has to be listed in {' and in '.join(missing)}"
