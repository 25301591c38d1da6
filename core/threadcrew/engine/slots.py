"""Limits on how many runs and sandboxes are at work at once, across all processes."""

import asyncio
from contextlib import suppress

from threadcrew.conversation import steps
from threadcrew.conversation.events import Resource
from threadcrew.settings import Limits
from threadcrew.store.index import term
from threadcrew.store.interface import Store, StoreError
from threadcrew.teams.checks import CommandCheck, LintCheck, TestsCheck
from threadcrew.teams.people import Person
from threadcrew.waiting import sleep_unless

LEASE_SECONDS = 8.0
"""How long what a dead process held stays taken."""
_LOOK_SECONDS = 0.2


class Pool:
    """A number of the store's slots, and those in this process who wait for one."""

    def __init__(self, store: Store, name: str, size: int) -> None:
        self.store, self.name, self.size = store, name, size
        self._waiting: dict[Lease, str] = {}
        self._calling: asyncio.Task[None] | None = None
        self._look_now = asyncio.Event()

    def join(self, lease: "Lease", holder: str) -> None:
        self._waiting[lease] = holder
        self._calling = self._calling or asyncio.create_task(self._call_those_next())

    def leave(self, lease: "Lease") -> None:
        if self._waiting.pop(lease, None):
            self.call_next()
        if self._calling and not self._waiting:
            self._calling.cancel()
            self._calling = None

    def call_next(self) -> None:
        self._look_now.set()

    async def _call_those_next(self) -> None:
        """One question for all of them, so that a long line costs the store little."""
        while True:
            await sleep_unless(self._look_now, _LOOK_SECONDS)
            self._look_now.clear()
            with suppress(StoreError):
                called = set(await self.store.next_in_line(self.name, limit=self.size))
                for lease, holder in self._waiting.items():
                    if holder in called:
                        lease.ask_now.set()


class Lease:
    """A slot, or a place in the line for one, that is renewed until it is released."""

    def __init__(self, pool: Pool, holder: str) -> None:
        self._pool, self._holder = pool, holder
        self._renewing: asyncio.Task[None] | None = None
        self._released = False
        self.granted = asyncio.Event()
        self.ask_now = asyncio.Event()

    async def ask(self) -> bool:
        """Whether the slot is ours. If it is not yet, `granted` tells when."""
        if self._renewing is None:
            await self._take()
            self._renewing = asyncio.create_task(self._renew())
        return self.granted.is_set()

    async def release(self, *, free: bool = True) -> None:
        self._released = True
        self.ask_now.set()
        if self._renewing:
            await self._renewing  # A renewal that landed late would take the slot again.
        self._pool.leave(self)
        if free:
            with suppress(StoreError):  # The lease then runs out by itself.
                await self._pool.store.free_slot(self._pool.name, self._holder)
        self._pool.call_next()

    async def _renew(self) -> None:
        while True:
            await sleep_unless(self.ask_now, _until_renewal())
            if self._released:
                return
            self.ask_now.clear()
            with suppress(StoreError):
                await self._take()

    async def _take(self) -> None:
        pool = self._pool
        if await pool.store.take_slot(
            pool.name, self._holder, limit=pool.size, seconds=LEASE_SECONDS
        ):
            self.granted.set()
            pool.leave(self)
        else:
            self.granted.clear()
            pool.join(self, self._holder)


def _until_renewal() -> float:
    """All leases are renewed at the same moments, so that a store can write them at once."""
    period = LEASE_SECONDS / 4
    return period - asyncio.get_running_loop().time() % period


def pools(store: Store, limits: Limits) -> dict[Resource, Pool]:
    return {
        "run": Pool(store, "runs", limits.runs),
        "sandbox": Pool(store, "sandboxes", limits.sandboxes),
    }


class HeldSlots:
    """What one conversation holds while it works. A worker that takes over inherits them."""

    def __init__(self, pools: dict[Resource, Pool], conversation: str) -> None:
        self._pools, self._conversation = pools, conversation
        self._leases: dict[Resource, Lease] = {}

    async def lacking_for(self, step: steps.Work, asker: Person) -> Resource | None:
        """Takes the slots that the step needs and gives up others. Names one that is not free."""
        needed = _needed_for(step)
        await self.release(but=needed)
        for resource in needed:
            holder = f"{_share_of(asker)}/{self._conversation}"
            lease = self._leases.setdefault(resource, Lease(self._pools[resource], holder))
            if not await lease.ask():
                return resource
        return None

    async def wait_for(self, resource: Resource) -> None:
        await self._leases[resource].granted.wait()

    async def hand_over(self) -> None:
        """Stops renewing, but frees nothing: the worker that took over holds the same slots."""
        leases, self._leases = self._leases.values(), {}
        await asyncio.gather(*(lease.release(free=False) for lease in leases))

    async def release(self, but: tuple[Resource, ...] = ()) -> None:
        unneeded = [resource for resource in self._leases if resource not in but]
        await asyncio.gather(*(self._leases.pop(resource).release() for resource in unneeded))


def _share_of(person: Person) -> str:
    """A site's visitors have one share between them, and a new name gains a visitor none."""
    own = term("person", person.address or person.id)
    return f"{own if person.site is None else term('site', person.site)}/{own}"


def _needed_for(step: steps.Work) -> tuple[Resource, ...]:
    match step:
        case steps.Finish():
            return ()
        case steps.Inspect() | steps.Act(name="read_file" | "fetch_repository"):
            return ("run", "sandbox")
        case steps.Execute() | steps.RunCheck(check=CommandCheck() | TestsCheck() | LintCheck()):
            return ("run", "sandbox")
        case _:
            return ("run",)
