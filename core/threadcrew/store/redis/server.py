"""What concerns the Redis server rather than the data: its version, its settings and its files."""

import asyncio
from contextlib import suppress
from typing import Any

from threadcrew.errors import SetupError
from threadcrew.store.redis.link import Link, Refused

OLDEST_VERSION = 7
REWRITE_SECONDS = 60
_NEARLY_FULL = 0.8

# A setting, the value that it needs, and what any other value risks.
_NEEDS = (
    ("maxmemory-policy", "noeviction", "Redis may evict conversations when it is full"),
    ("appendonly", "yes", "A restart of Redis loses everything since its last snapshot"),
    ("appendfsync", "always", "A power cut loses the latest acknowledged messages"),
    ("no-appendfsync-on-rewrite", "no", "A power cut during a rewrite loses messages"),
)


async def check_server(link: Link) -> None:
    """A server that will not describe itself gets the benefit of the doubt."""
    info = await _info(link)
    if int(str(info.get("redis_version", OLDEST_VERSION)).partition(".")[0]) < OLDEST_VERSION:
        raise SetupError(
            f"Redis at {link.address} is version {info['redis_version']}. "
            f"Upgrade it to {OLDEST_VERSION} or later."
        )
    if info.get("cluster_enabled"):
        raise SetupError(
            f"Redis at {link.address} is in cluster mode, which Threadcrew cannot use. "
            "Point THREADCREW_REDIS_URL at a single primary."
        )


async def risks(link: Link, prefix: str) -> list[str]:
    info = await _info(link)
    known: dict[str, Any] = {}
    if info:  # Hosted servers often forbid CONFIG, and INFO tells the two that matter most.
        known["maxmemory-policy"] = info.get("maxmemory_policy")
        known["appendonly"] = {0: "no", 1: "yes"}.get(info.get("aof_enabled", -1))
    with suppress(Refused):
        names = [name for name, _, _ in _NEEDS]
        shown = await link.call(lambda client: client.config_get(*names))
        known |= {name: shown[name] for name in names if name in shown}
    found = [
        f"{risk}, because {name} is {known[name]}. Set `{name} {needed}`."
        for name, needed, risk in _NEEDS
        if known.get(name) not in (None, needed)
    ]
    if unknown := [f"`{name} {needed}`" for name, needed, _ in _NEEDS if not known.get(name)]:
        found.append(f"Redis does not show all its settings. Make sure of {', '.join(unknown)}.")
    if info.get("maxmemory") and (used := info["used_memory"] / info["maxmemory"]) > _NEARLY_FULL:
        found.append(
            f"Redis has used {used:.0%} of its maxmemory. Raise that, or set "
            "THREADCREW_RETENTION_DAYS."
        )
    # The job queue subscribes to this pattern, which Redis allows only if a rule spells it out.
    pattern = f"{prefix}:jobs:cancel:*"
    if not await link.script("may_signal", channel=link.channel(""), pattern=pattern):
        found.append(
            "This user lacks rights to pub/sub, without which workers take no jobs. "
            f"Allow it `+@pubsub &{prefix}:* &{pattern}`."
        )
    return found


async def rewrite_append_only_file(link: Link) -> str | None:
    """Returns why deleted data may remain in the file, if it may."""
    try:
        async with asyncio.timeout(REWRITE_SECONDS):
            # A rewrite that is under way began with the data still there.
            if not (await _after_rewrite(link)).get("aof_enabled"):
                return "Deleted data stays in any snapshot of Redis until it takes the next one."
            await link.command("BGREWRITEAOF")
            if (await _after_rewrite(link)).get("aof_last_bgrewrite_status") == "ok":
                return None
            why = "the rewrite failed"
    except Refused:
        why = "Redis refused to rewrite it"
    except TimeoutError:
        why = f"the rewrite takes more than {REWRITE_SECONDS} seconds"
    return (
        f"Deleted data is still in Redis's append-only file, because {why}. "
        "It goes with the next BGREWRITEAOF."
    )


async def _after_rewrite(link: Link) -> dict[str, Any]:
    while True:
        info: dict[str, Any] = await link.call(lambda client: client.info("persistence"))
        if not (info.get("aof_rewrite_in_progress") or info.get("aof_rewrite_scheduled")):
            return info
        await asyncio.sleep(0.05)


async def _info(link: Link) -> dict[str, Any]:
    try:
        return dict(await link.call(lambda client: client.info()))
    except Refused:
        return {}
