"""The contract: canaries that the test sets up on the host stay out of reach."""

import asyncio
import tempfile
import uuid
from pathlib import Path

import pytest

from threadcrew.sandbox.interface import JobResult

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_host_files_are_not_there(bash):
    with tempfile.NamedTemporaryFile(dir="/tmp") as canary:
        Path(canary.name).chmod(0o666)  # noqa: ASYNC240
        result = await bash(f"ls {canary.name} {__file__}")
    assert result.stdout == ""
    assert result.stderr.count("No such file or directory") == 2


async def test_host_variables_are_not_there(bash, monkeypatch):
    canary = uuid.uuid4().hex
    monkeypatch.setenv("CANARY_KEY", canary)
    # Of a size of its own, so that it is started after the variable was set.
    result = await bash("env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline", disk_mb=3)
    assert "HOME=/tmp" in result.stdout
    assert canary not in result.stdout


async def test_a_server_on_the_hosts_loopback_is_out_of_reach(python):
    visitors = []
    server = await asyncio.start_server(lambda *streams: visitors.append(streams), "127.0.0.1", 0)
    async with server:
        result = await python(f"""
            import socket
            print([name for _, name in socket.if_nameindex()])
            socket.create_connection({server.sockets[0].getsockname()}, timeout=5)
        """)
    assert (result.stdout, visitors) == ("['lo']\n", [])
    assert "ConnectionRefusedError" in result.stderr


async def test_the_code_has_no_privileges(bash):
    result = await bash("id -u; grep -E '^(CapEff|CapBnd|NoNewPrivs)' /proc/self/status")
    nothing = "0" * 16
    assert result.stdout.split() == [
        "65534",
        *("CapEff:", nothing, "CapBnd:", nothing, "NoNewPrivs:", "1"),
    ]


async def test_only_the_folders_with_a_size_limit_are_writable(bash):
    folders = (
        "/ /dev /dev/shm /etc /opt /opt/sandbox /opt/threadcrew/guest /tmp /usr/bin /workspace"
    )
    result = await bash(f"for f in {folders}; do touch $f/canary 2>/dev/null && echo $f; done")
    assert result.stdout.split() == ["/dev/shm", "/tmp", "/workspace"]


async def test_the_code_cannot_make_a_namespace_in_which_to_mount_more(bash):
    result = await bash("unshare --user --map-root-user true")
    assert result.exit_code == 1
    assert "unshare failed" in result.stderr


async def test_the_code_sees_only_itself_and_the_runner(bash):
    result = await bash("cd /proc; echo [0-9]*; echo $$")
    processes, own = result.stdout.splitlines()
    assert processes.split() == ["1", own]


async def test_the_code_cannot_speak_for_the_runner(bash):
    result = await bash("ls /proc/$$/fd; echo forged > /proc/1/fd/1")
    assert (result.exit_code, result.stdout.split()) == (1, ["0", "1", "2"])
    assert "Permission denied" in result.stderr


async def test_the_code_cannot_stop_the_runner(bash):
    result = await bash("for s in INT TERM STOP KILL; do kill -$s 1; done; echo still here")
    assert result == JobResult(0, "still here\n")


async def test_nothing_carries_over_between_jobs(bash):
    assert (await bash("touch /tmp/left /dev/shm/left left")).exit_code == 0
    assert (await bash("ls /tmp/left /dev/shm/left left")).stdout == ""
