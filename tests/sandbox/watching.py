"""Looks at sandboxes from outside."""

import asyncio
import os
import socket
from contextlib import closing, suppress
from pathlib import Path

import docker

from threadcrew.sandbox.docker.container import LABEL


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.05)


def containers(settings, pid=None):
    """Those of one process, by default this one, since the engine is shared."""
    if settings.sandbox != "docker":
        return set()
    label = f"{LABEL}={socket.gethostname()}:{pid or os.getpid()}"
    with closing(docker.from_env()) as client:
        return {each["Id"] for each in client.api.containers(all=True, filters={"label": label})}


def sandboxes(settings):
    """The ids of this process's containers, or of its bubblewraps."""
    if settings.sandbox == "docker":
        return containers(settings)
    found = set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            parent = int((process / "stat").read_bytes().rpartition(b")")[2].split()[1])
            if parent == os.getpid() and b"--as-pid-1" in (process / "cmdline").read_bytes():
                found.add(int(process.name))
    return found
