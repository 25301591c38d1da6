"""Lets a test read like a conversation: what a person said, what the model replied, what came."""

import asyncio
from contextlib import aclosing

from threadcrew import Crew, Person, Settings, Team
from threadcrew.conversation.events import Delta
from threadcrew.testing import Completion, ScriptedModel, tool_call

ADA = Person(id="test:ada", name="Ada")
BOB = Person(id="test:bob", name="Bob")
PAUSES = ("approval_requested", "input_requested", "run_finished")


def python(code):
    return f"```python\n{code}\n```"


def bash(code):
    return f"```bash\n{code}\n```"


def run_code(code, **more):
    return tool_call("run_code", code=code, **more)


def write_file(path, content):
    return tool_call("write_file", path=path, content=content)


def edit_file(path, old, new):
    return tool_call("edit_file", path=path, old=old, new=new)


def read_file(path, **more):
    return tool_call("read_file", path=path, **more)


def together(*replies):
    """One reply that makes all of their calls."""
    return Completion(text="", tool_calls=[call for it in replies for call in it.tool_calls])


def team(*participants, **options):
    """By default its code runs without a click, for tests that are not about approval."""
    participants = participants or ("CodeGenAgent",)
    return Team(**{"name": "test", "approval": "never", "participants": participants, **options})


def talkers(*names):
    return [{"name": name} for name in names]


async def for_ever(request):
    await asyncio.Event().wait()


class Threads:
    def __init__(self, stack, settings):
        self._stack, self._settings = stack, settings

    async def crew(self, model, settings=None, **options):
        settings = Settings(**{**self._settings, **(settings or {})})
        return await self._stack.enter_async_context(Crew(settings, model=model, **options))

    async def begin(
        self, team, text, *replies, files=None, by=ADA, window=32_000, actions=False, **options
    ):
        """Asks, without waiting for anything."""
        model = ScriptedModel(*replies, context_window=window, actions=actions)
        crew = await self.crew(model, **options)
        return Thread(crew, await crew.start(team, text, by=by, files=files), model)

    async def ask(self, *args, **options):
        """Asks, and waits until the team needs a person or the run is over."""
        return await (await self.begin(*args, **options)).pause()


class Thread:
    def __init__(self, crew, id, model):
        self.crew, self.id, self.model = crew, id, model
        self.events = []

    async def until(self, type):
        after = self.events[-1].seq if self.events else 0
        types = (type,) if isinstance(type, str) else type
        async with asyncio.timeout(60), aclosing(self.crew.follow(self.id, after)) as events:
            async for event in events:
                if not isinstance(event, Delta):
                    self.events.append(event)
                    if event.type in types:
                        return event
        raise AssertionError("Following a conversation never ends.")

    async def pause(self):
        while (event := await self.until(PAUSES)).type != "run_finished":
            later = await self.crew.events(self.id, after=event.seq)
            if all(each.type == "message" for each in later):
                break
        return self

    async def say(self, text, by=ADA, **options):
        await self.crew.say(self.id, text, by=by, **options)
        return await self.pause()

    async def approve(self, by=ADA, **options):
        await self.crew.decide(self.id, self.card.approval_id, "approve", by=by, **options)
        return await self.pause()

    async def deny(self, reason=None, by=ADA):
        await self.crew.decide(self.id, self.card.approval_id, "deny", by=by, reason=reason)
        return await self.pause()

    async def answer(self, choice=None, text=None, by=ADA):
        await self.crew.answer(self.id, self.request.request_id, choice, by=by, text=text)
        return await self.pause()

    async def stop(self, by=ADA):
        await self.crew.stop(self.id, by=by)
        await self.until("run_finished")
        return self

    def all(self, type):
        return [event for event in self.events if event.type == type]

    @property
    def card(self):
        return self.all("approval_requested")[-1]

    @property
    def request(self):
        return self.all("input_requested")[-1]

    @property
    def end(self):
        assert self.events[-1].type == "run_finished", f"It is waiting: {self.events[-1]!r}"
        return self.events[-1]

    @property
    def outcome(self):
        return self.end.outcome

    @property
    def printed(self):
        return [event.stdout for event in self.all("execution_finished")]

    @property
    def speakers(self):
        return [turn.agent for turn in self.all("turn_finished") if turn.purpose == "speak"]

    @property
    def said(self):
        return [event.text for event in self.all("message") if event.role == "agent"]

    def prompt(self, number=-1):
        """All the text of one of the model's prompts."""
        return "\n".join(message.content for message in self.model.requests[number].messages)

    @property
    def results(self):
        """What the model was told of each of its calls."""
        return [each.content for each in self.model.requests[-1].messages if each.role == "tool"]

    @property
    def paths(self):
        return sorted(file.path for file in self.end.files)

    async def file(self, path):
        [file] = [file for file in self.end.files if file.path == path]
        return await self.crew.file(self.id, file.sha256)
