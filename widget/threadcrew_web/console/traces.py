"""A run's trace, for the page and as a file."""

import asyncio
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter, Response

from threadcrew.conversation import events as ev
from threadcrew.conversation import wording
from threadcrew.errors import NotFound
from threadcrew.store.index import Summary
from threadcrew.store.interface import Store
from threadcrew.teams.people import Person
from threadcrew.values import Value
from threadcrew_web.access import Caller
from threadcrew_web.console.access import ConsoleAccess
from threadcrew_web.console.steps import Block, Step, prompt_blocks, prompts_in, steps_of

Run = int | Literal["latest"]
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~!#]")


class Trace(Value):
    run: int
    tokens: int
    cached_tokens: int
    unpriced_tokens: int
    usd: float | None
    seconds: float
    may_be_a_recipe: bool
    notes: list[str]
    """The ids of those that the run had."""
    steps: list[Step]


class Traced(Value):
    conversation: Summary
    trace: Trace


@dataclass(frozen=True)
class _Log:
    conversation: Summary
    events: list[ev.Event]
    run: int

    @property
    def of_run(self) -> list[ev.Event]:
        return [event for event in self.events if event.run == self.run]

    def trace(self) -> Trace:
        events = self.of_run
        steps, last = steps_of(events), ev.within_runs(events)[-1]
        prices = [step.usd for step in steps if step.usd is not None]
        went_well = isinstance(last, ev.RunFinished) and last.outcome in ("verified", "completed")
        return Trace(
            run=self.run,
            tokens=sum(step.tokens for step in steps),
            cached_tokens=sum(step.cached_tokens for step in steps),
            unpriced_tokens=sum(step.unpriced_tokens for step in steps),
            usd=sum(prices) if prices else None,
            seconds=sum(step.seconds for step in steps),
            may_be_a_recipe=went_well and any(isinstance(e, ev.ExecutionFinished) for e in events),
            notes=[id for e in events if isinstance(e, ev.RunStarted) for id in e.notes],
            steps=steps,
        )

    def as_json(self) -> str:
        prompts = dict(prompts_in(self.events))
        trace = self.trace().model_dump(mode="json", exclude={"may_be_a_recipe"})
        for step in trace["steps"]:
            if step.pop("has_prompt"):
                step["prompt"] = [each.model_dump(mode="json") for each in prompts[step["seq"]]]
        events = [event.model_dump(mode="json") for event in self.of_run]
        whole = {"conversation": self.conversation.model_dump(mode="json"), **trace}
        return json.dumps({**whole, "events": events}, indent=2, ensure_ascii=False)

    def as_markdown(self) -> str:
        return "\n\n".join(self._paragraphs()) + "\n"

    def _paragraphs(self) -> Iterator[str]:
        trace, prompts = self.trace(), dict(prompts_in(self.events))
        yield f"# {_inline(self.conversation.title)}"
        yield f"Run {self.run} of conversation {self.conversation.id}. {_spending(trace)}"
        for step in trace.steps:
            yield f"## {_inline(step.title)}"
            facts = {"When": f"{step.at:%Y-%m-%d %H:%M:%S} UTC", "Spent": _spending(step)}
            facts |= {"In short": step.note, **step.facts}
            yield "\n".join(f"- {name}: {_inline(fact)}" for name, fact in facts.items() if fact)
            for block in (*prompt_blocks(prompts.get(step.seq, ())), *step.blocks):
                yield f"**{_inline(block.label)}**"
                yield _fenced(block)


def add_routes(routes: APIRouter, access: ConsoleAccess, store: Store) -> None:
    crew = access.crew

    async def read(id: str, run: Run, caller: Person) -> _Log:
        events = [access.readable(event, caller) for event in await crew.events(id)]
        for conversation in await store.summaries([id]):
            number = max(event.run for event in events) if run == "latest" and events else run
            if isinstance(number, int) and any(event.run == number for event in events):
                return _Log(conversation, events, number)
        raise NotFound("This conversation has no such run.")

    @routes.get("/traces/{id}/{run}")
    async def read_trace(id: str, run: Run, caller: Caller) -> Traced:
        log = await read(id, run, caller)
        return Traced(conversation=log.conversation, trace=log.trace())

    @routes.get("/traces/{id}/{run}/{format}")
    async def export_trace(
        id: str, run: Run, format: Literal["markdown", "json"], caller: Caller
    ) -> Response:
        log = await read(id, run, caller)
        suffix, kind, write = (
            ("json", "application/json", log.as_json)
            if format == "json"
            else ("md", "text/markdown", log.as_markdown)
        )
        name = f"trace-{re.sub('[^A-Za-z0-9]', '', id)[:12]}-run-{log.run}.{suffix}"
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(await asyncio.to_thread(write), headers=headers, media_type=kind)

    @routes.get("/prompts/{id}/{seq}")
    async def read_prompt(id: str, seq: int) -> list[Block]:
        for at, prompt in prompts_in(await crew.events(id)):
            if at == seq:
                return prompt_blocks(prompt)
        raise NotFound("That step has no prompt.")


def _spending(spent: Trace | Step) -> str:
    parts = (
        spent.tokens and wording.tokens(spent.tokens, spent.cached_tokens),
        wording.cost(spent.usd, is_whole=not spent.unpriced_tokens),
        spent.seconds and f"{spent.seconds:.2f} s",
    )
    return ", ".join(str(part) for part in parts if part)


def _inline(text: str) -> str:
    """What people and models wrote stays text, in whatever shows the file."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _fenced(block: Block) -> str:
    longest = max(map(len, re.findall("`+", block.text)), default=0)
    fence = "`" * max(longest + 1, 3)
    language = re.sub(r"\W", "", block.language or "text")
    return f"{fence}{language}\n{block.text.removesuffix(chr(10))}\n{fence}"
