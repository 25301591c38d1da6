"""Finds out whether bubblewrap works here and, if not, what would make it work."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from threadcrew.sandbox.bubblewrap.command import bwrap_command
from threadcrew.sandbox.interface import SandboxError

OLDEST_VERSION = (0, 8)  # The first that can both size a tmpfs and forbid nested namespaces.
APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
HELPER_ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}

_APPARMOR_REMEDY = """\
AppArmor keeps it from making user namespaces, as is the default from Ubuntu 24.04 on. To allow it:
    echo 'abi <abi/4.0>, profile bwrap {bwrap} flags=(unconfined) {{ userns, }}' \\
      | sudo tee /etc/apparmor.d/bwrap
    sudo apparmor_parser --replace /etc/apparmor.d/bwrap"""
_NAMESPACE_REMEDY = (
    "It needs unprivileged user namespaces. Check that `sysctl user.max_user_namespaces` is not 0. "
    "Inside a container they are usually forbidden: use a Docker engine there."
)


def find_bwrap() -> tuple[str, str]:
    """Returns the program's path and its version."""
    if sys.platform != "linux":
        raise SandboxError("It exists only on Linux. On this system, use Docker.")
    if not (bwrap := shutil.which("bwrap")):
        raise SandboxError(
            "It is not installed. Install it with `sudo apt-get install bubblewrap`, "
            "or with your system's package manager."
        )
    version = _run([bwrap, "--version"]).stdout.strip().removeprefix("bubblewrap ")
    if tuple(map(int, re.findall(r"\d+", version))) < OLDEST_VERSION:
        raise SandboxError(f"Version {version} is too old. Install 0.8 or newer, or use Docker.")
    return bwrap, version


def check_namespaces(bwrap: str, cache: Path) -> None:
    trial = _run(bwrap_command(bwrap, cache, {}, ["/bin/sh", "-c", ":"]))
    if trial.returncode != 0:
        restricted = APPARMOR_SWITCH.exists() and APPARMOR_SWITCH.read_text().strip() == "1"
        remedy = _APPARMOR_REMEDY.format(bwrap=bwrap) if restricted else _NAMESPACE_REMEDY
        raise SandboxError(f"It cannot start ({trial.stderr.strip()}). {remedy}")


def _run(command: list[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        env=HELPER_ENVIRONMENT,
        cwd="/",
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
