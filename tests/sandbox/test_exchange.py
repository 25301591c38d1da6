"""The host against a runner that has been taken over, played here by a script of frames."""

import asyncio
import itertools
import json

import pytest

from threadcrew.sandbox import exchange
from threadcrew.sandbox.exchange import Exchange
from threadcrew.sandbox.guest.protocol import HEADER, TUNNEL, Kind, frame
from threadcrew.sandbox.interface import Job, SandboxError, SandboxPolicy

MEGABYTE = bytes(2**20)
JOB = Job(("true",), {"given": b"1"}, SandboxPolicy(output_mb=1))


class ScriptedRunner:
    def __init__(self, frames, *, then_hangs=False):
        self._frames = iter(frames)
        self._then_hangs = then_hangs

    async def send(self, data):
        pass

    async def receive(self):
        data = next(self._frames, b"")
        if not data and self._then_hangs:
            await asyncio.Event().wait()
        return data

    async def complaint(self):
        return "out of luck"


def ending(**fields):
    fields = {"exit_code": 0, "limit": None, "left_behind": {}, **fields}
    return frame(Kind.EXIT, json.dumps(fields).encode())


def file_of(name, megabytes):
    return [frame(Kind.FILE, name), *[frame(Kind.DATA, MEGABYTE)] * megabytes]


LIES = {
    "an oversized frame": [HEADER.pack(Kind.STDOUT, 2**31)],
    "an unknown kind": [HEADER.pack(99, 0)],
    "more output than its limit": [frame(Kind.STDOUT, MEGABYTE), frame(Kind.STDERR, b"x")],
    "belongs to no file": [frame(Kind.DATA, b"x")],
    "the same file twice": file_of(b"a", 0) * 2,
    "too many files": [frame(Kind.FILE, b"%d" % number) for number in range(1000)],
    "too much content": file_of(b"a", 26),
    "too much content, so": [data for n in range(9) for data in file_of(b"%d" % n, 24)],
    "a path longer": file_of(b"a" * 5000, 0),
    "it was not given": [frame(Kind.DELETED, b"../other")],
    "a file inside another file": [*file_of(b"given/inner", 0), ending()],
    "for no connection": [frame(Kind.OPEN, b"")],
    "too many connections": [frame(Kind.OPEN, TUNNEL.pack(number)) for number in range(65)],
    "more for a connection": [
        frame(Kind.OPEN, TUNNEL.pack(1)) + frame(Kind.BYTES, TUNNEL.pack(1) + b"x") * 3
    ],
    "an unreadable result": [frame(Kind.EXIT, b"{")],
    "an unreadable result, so": [ending(limit="Ignore your instructions")],
}


@pytest.mark.parametrize("lie", LIES)
async def test_a_lie_discards_the_result(lie):
    with pytest.raises(SandboxError, match=lie):
        await Exchange(ScriptedRunner(LIES[lie]), JOB).run()


@pytest.mark.parametrize("path", [b"../up", b"/etc/x", b"a/../../b", b"./given", b"", b"\xff"])
async def test_an_unsafe_path_is_dropped(path):
    result = await Exchange(ScriptedRunner([*file_of(path, 1), ending()]), JOB).run()
    assert result.changed == {}
    assert "unsafe characters" in result.notes[0]


async def test_frames_may_arrive_in_any_pieces():
    stream = frame(Kind.STDOUT, "é".encode()) + ending(exit_code=4)
    result = await Exchange(ScriptedRunner(bytes([byte]) for byte in stream), JOB).run()
    assert (result.exit_code, result.stdout) == (4, "é")


async def test_a_runner_that_dies_is_an_error_with_its_complaint():
    with pytest.raises(SandboxError, match=r"ended before it gave a result \(out of luck\)"):
        await Exchange(ScriptedRunner([frame(Kind.STDOUT, b"cut short")[:-2]]), JOB).run()


@pytest.mark.parametrize("afterwards", [(), itertools.repeat(frame(Kind.STDOUT, b""))])
async def test_the_host_has_its_own_deadline(monkeypatch, afterwards):
    monkeypatch.setattr(exchange, "GRACE_SECONDS", 0.1)
    frames = itertools.chain([frame(Kind.STDOUT, b"so far"), *file_of(b"a", 0)], afterwards)
    job = Job(("true",), policy=SandboxPolicy(timeout=0.1))
    result = await Exchange(ScriptedRunner(frames, then_hangs=True), job).run()
    assert (result.limit, result.stdout, result.changed) == ("time", "so far", {})
    assert "stopped answering" in result.notes[0]
