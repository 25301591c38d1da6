"""A bot at work in a local chat, in this process or in others."""

import asyncio
import os
import re
import sys
from contextlib import AsyncExitStack
from importlib.metadata import entry_points
from pathlib import Path

import yaml

from tests.support.threads import python
from threadcrew import Crew, Settings
from threadcrew.adapters import ServeOptions
from threadcrew.crew.crew import internals
from threadcrew.testing import ScriptedModel
from threadcrew.waiting import cancel_all

PATIENCE_SECONDS = 60
ENDED = r"(Verified|Completed|Failed|Stopped)\."
_AT_REST = {"Save as recipe", "Show work", "Show notes", "👍", "👎"}
_ROOT = Path(__file__).parents[2]


def square_it(request):
    """A model's reply for any number of threads: code for the task's number, then a few words."""
    if "The code ran" in request.messages[-1].content:
        return "That is the square."
    number = re.findall(r"Square (\d+)", "".join(each.content for each in request.messages))[-1]
    return python(f"print('result', {number} ** 2)")


class Office:
    def __init__(self, chat, settings):
        self.chat, self.ada, self.bob = chat, chat.ada, chat.bob
        self.settings = {**settings, **chat.settings, "teams_dir": Path("teams").resolve()}
        self.settings["teams_dir"].mkdir()
        self._open = AsyncExitStack()
        self._processes = {}
        self._here = []

    def add_team(self, name, *participants, **options):
        team = {"name": name, "participants": list(participants or ["CodeGenAgent"]), **options}
        (self.settings["teams_dir"] / f"{name}.yaml").write_text(yaml.safe_dump(team))

    async def open(self, *replies, model=None, tools=(), wait=True, **settings):
        """Serves in this process."""
        self.model = model or ScriptedModel(*replies)
        crew = Crew(
            Settings(**self.settings | settings), model=self.model, tools=tools, role="serve"
        )
        self.crew = await self._open.enter_async_context(crew)
        announced = asyncio.get_running_loop().create_future()
        self.options = ServeOptions("127.0.0.1", 0, False, announced.set_result)
        adapters = entry_points(group="threadcrew.adapters")
        for name in ("web", self.chat.name) if self.chat.needs_web else (self.chat.name,):
            serving = asyncio.create_task(adapters[name].load()(crew, self.options))
            self._open.push_async_callback(_end, serving)
        self.url = await announced if self.chat.needs_web else None
        self._here = [self.url or self.options]
        if wait:
            await self._connected()
        return self

    async def close(self):
        await self._open.aclose()
        self._here = []
        for process in list(self._processes):
            await self.kill(process)

    async def spawn(self, **settings):
        """`threadcrew serve` in a process of its own, with `square_it` for a model."""
        settings = self.settings | settings
        variables = {
            f"THREADCREW_{name.upper()}": _typed(value) for name, value in settings.items()
        }
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "tests.bots.replica", "serve", "--port", "0"),
            env={**os.environ, **variables, "PYTHONPATH": os.pathsep.join([str(_ROOT), *sys.path])},
            stdout=asyncio.subprocess.PIPE,
        )
        self._processes[process] = None
        self._processes[process] = re.search(
            r"http\S+", (await process.stdout.readline()).decode()
        )[0]
        await self._connected()
        return process

    async def kill(self, process):
        del self._processes[process]
        process.kill()
        await process.wait()
        await self._connected()

    async def _connected(self):
        await self.chat.connected([*filter(None, self._processes.values()), *self._here])

    async def until(self, find):
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                while not (found := find()):
                    await asyncio.sleep(0.02)
        except TimeoutError:
            threads = [self.chat.seen(each) for each in (None, *self.chat.threads())]
            told = self.ada.told + self.bob.told
            raise AssertionError(f"It never came. Posted: {threads}. Told: {told}") from None
        return found

    async def thread(self):
        return (await self.until(self.chat.threads))[-1]

    async def sees(self, thread, pattern="", *, button=None, times=1):
        """Waits for that many messages of the kind, and returns the last."""

        def find():
            found = [
                each
                for each in self.chat.seen(thread)
                if re.search(pattern, each.text) and (button is None or button in each.buttons)
            ]
            return len(found) >= times and found[-1]

        return await self.until(find)

    async def card(self, thread, pattern=""):
        return await self.sees(thread, pattern, button="Approve")

    async def ending(self, thread, times=1):
        """Waits until the run is over and no message has a button left that would act on it."""
        last = await self.sees(thread, ENDED, times=times)
        await self.until(
            lambda: all({*each.buttons} <= _AT_REST for each in self.chat.seen(thread))
        )
        return last

    async def work(self, thread, message=None):
        """The first of what Bob is shown for a click on Show work."""
        known = len(self.bob.told)
        await self.bob.click(message or await self.sees(thread, button="Show work"), "Show work")
        return "\n".join(await self.until(lambda: self.bob.told[known:]))

    async def told(self, user, pattern):
        return await self.until(lambda: [text for text in user.told if re.search(pattern, text)])

    async def notices_sent(self):
        """Waits until nobody is left to tell."""
        records, kind = internals(self.crew).records, f"{self.chat.name}.notified"
        async with asyncio.timeout(PATIENCE_SECONDS):
            while any(record.due_at for record in await records.of_kind(kind)):
                await asyncio.sleep(0.02)

    def text(self, thread):
        return "\n".join(each.text for each in self.chat.seen(thread))

    def files(self, thread):
        return {name: data for each in self.chat.seen(thread) for name, data in each.files.items()}

    def prompt(self, number=-1):
        return "\n".join(message.content for message in self.model.requests[number].messages)


async def _end(task):
    await cancel_all([task]) if not task.done() else task.result()


def _typed(value):
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
