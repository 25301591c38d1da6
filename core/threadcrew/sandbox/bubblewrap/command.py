"""The `bwrap` command line, which is the whole of what a job can see of the host."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from threadcrew.sandbox.backend import NOBODY

# Programs and libraries, but not /usr/local or /usr/src, where people keep their own things.
SYSTEM_PATHS = (
    "/usr/bin",
    "/usr/sbin",
    "/usr/lib",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/share",
    "/bin",
    "/sbin",
    "/lib",
    "/lib64",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    # The public certificates that HTTPS is checked against. Private keys are kept elsewhere.
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
)

# The kernel applies no process limit to root, not even in a user namespace, so root hands over
# to `nobody`. That user may be unable to reach the cache, which is therefore first mounted over
# /tmp in a mount namespace of its own.
_AS_NOBODY = (
    'mount --bind "$0" /tmp && '
    f'exec setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups -- "$@"'
)


def bwrap_command(
    bwrap: str, cache: Path, mounts: Mapping[str, str], arguments: Sequence[str]
) -> list[str]:
    """`mounts` maps paths in the sandbox to paths in the cache."""
    command = [bwrap]
    if os.geteuid() == 0:
        command = ["unshare", "--mount", "--", "sh", "-c", _AS_NOBODY, str(cache), bwrap]
        cache = Path("/tmp")

    command += ["--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"]
    command += ["--uid", str(NOBODY), "--gid", str(NOBODY), "--hostname", "sandbox"]
    command += ["--as-pid-1", "--die-with-parent", "--new-session", "--clearenv"]
    command += ["--proc", "/proc", "--dev", "/dev"]
    for path in map(Path, SYSTEM_PATHS):
        if path.is_symlink() and not path.is_relative_to("/etc"):
            command += ["--symlink", str(path.readlink()), str(path)]
        elif path.exists():
            command += ["--ro-bind", str(path), str(path)]
    for inside, cached in mounts.items():
        command += ["--ro-bind", str(cache / cached), inside]
    return [*command, *arguments]


def writable_only(folder_sizes: Mapping[str, int]) -> list[str]:
    arguments = []
    for folder, size in folder_sizes.items():
        arguments += ["--size", str(size), "--tmpfs", folder]
    # Each of these two is a tmpfs with no size limit.
    return [*arguments, "--remount-ro", "/dev", "--remount-ro", "/"]
