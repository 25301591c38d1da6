"""The time from start to ready, and the memory at rest, against a bare `import litellm`."""

import asyncio
import sys
import time
from statistics import median
from subprocess import PIPE

from bench.side_by_side import processes
from bench.side_by_side.approvals import with_docker
from bench.side_by_side.contenders import CONTENDERS, DIRECT, common_environment, started
from bench.side_by_side.model import prose
from bench.side_by_side.reader import Reading, converse
from bench.side_by_side.table import Row, Verdict, each_as, note
from threadcrew.models.litellm_import import ENVIRONMENT as OFFLINE

TIME_TARGET, MEMORY_TARGET = 0.5, 0.6
ROUNDS = 3
IMPORT, WITH_DOCKER = "import litellm", "Threadcrew with Docker"


async def start_and_memory(model, engine):
    """A median of three leaves out a first start that has to compile its bytecode."""
    rounds = [await _round(model, engine) for _ in range(ROUNDS)]
    seconds, megabytes = (
        {name: median(each[name][figure] for each in rounds) for name in rounds[0]}
        for figure in (0, 1)
    )
    with_sandbox = seconds | {DIRECT: seconds[WITH_DOCKER]}
    return [
        _row("Start to ready", seconds, "{:.2f} s", TIME_TARGET),
        _row("The same, with a Docker sandbox tried", with_sandbox, "{:.2f} s", only=[DIRECT]),
        _row("Idle memory", megabytes, "{:.0f} MB", MEMORY_TARGET),
    ]


async def _round(model, engine):
    figures = {IMPORT: await _import_litellm()}
    for name in CONTENDERS:
        figures[name] = await _start(name, model)
    figures[WITH_DOCKER] = await _start(DIRECT, model, with_docker(engine))
    note("; ".join(f"{name} {s:.2f} s, {mb:.0f} MB" for name, (s, mb) in figures.items()))
    return figures


async def _start(name, model, settings=None):
    """Memory is read after a conversation, so that nothing is saved by putting an import off."""
    async with started(name, model, settings) as server:
        await converse(server, Reading(model.script(lambda turn: prose(20))), 3)
        return server.seconds_to_ready, processes.resident_megabytes(server.pid)


async def _import_litellm():
    began = time.monotonic()
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", "import litellm; input('imported\\n')"),
        env=common_environment() | OFFLINE,
        stdin=PIPE,
        stdout=PIPE,
    )
    assert await process.stdout.readline() == b"imported\n"
    figures = time.monotonic() - began, processes.resident_megabytes(process.pid)
    process.kill()
    await process.wait()
    return figures


def _row(measure, figures, form, target=None, only=CONTENDERS):
    of = f"`{IMPORT}` ({form.format(figures[IMPORT])})"
    verdict = Verdict(figures[DIRECT] / figures[IMPORT], of, target)
    return Row(measure, each_as(form, {name: figures[name] for name in only}), verdict)
