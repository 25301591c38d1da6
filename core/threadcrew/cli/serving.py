"""`threadcrew serve`."""

import asyncio
import logging

from threadcrew.adapters import ServeOptions, installed_adapters
from threadcrew.cli.console import TerminalProgress, out
from threadcrew.errors import SetupError, ThreadcrewError
from threadcrew.runtime.crew import Crew
from threadcrew.settings import Settings

log = logging.getLogger("threadcrew")


async def serve(
    settings: Settings,
    host: str,
    port: int,
    *,
    worker: bool = True,
    demo: bool = False,
    prepare_first: bool = False,
) -> None:
    if not worker:
        raise SetupError(
            "--no-worker needs a store that other processes can work from, and SQLite's data "
            "folder belongs to one server. Leave the flag out."
        )
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    if demo:
        log.warning("With --demo, anyone who reaches this server can use its model and run code.")
    options = ServeOptions(host, port, demo, _announce)
    async with Crew(settings, progress=TerminalProgress(), role="serve") as crew:
        if prepare_first:
            await crew.prepare()
        warming = asyncio.create_task(_warm_up(crew))
        adapters = [
            asyncio.ensure_future(each(crew, options)) for each in installed_adapters().values()
        ]
        try:
            await asyncio.gather(*adapters)
        finally:
            for task in (warming, *adapters):
                task.cancel()
            await asyncio.gather(warming, *adapters, return_exceptions=True)


def _announce(address: str) -> None:
    out.print(f"Threadcrew is at {address} (Ctrl-C stops it)", style="bold", soft_wrap=True)


async def _warm_up(crew: Crew) -> None:
    """Spares the first person the wait, and tells the operator now what a run would hit."""
    try:
        await crew.prepare()
    except ThreadcrewError as error:
        log.warning("%s", error)
