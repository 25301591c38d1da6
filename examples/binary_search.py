"""A coder writes a binary search, and a reviewer sends it back until it is right."""

import asyncio

from threadcrew import Agent, Crew, Team

team = Team(
    name="search",
    participants=[
        Agent(name="Coder", type="CodeGenAgent"),
        Agent(name="Reviewer", type="CriticAgent"),
    ],
    until="approved",
    max_rounds=6,
)
task = "Write binary_search(items, target). Print where it finds 7 in [1, 3, 5, 7, 9]."


async def main() -> None:
    async with Crew() as crew:
        async for event in crew.stream(team, task, approve=True):
            if event.type == "message":
                print(f"{event.author}: {event.text}\n")
            elif event.type == "execution_finished":
                print(f"Output: {event.stdout}")
            elif event.type == "run_finished":
                print(f"{event.outcome}: {event.reason}")


asyncio.run(main())
