"""An agent calls a Python function, once the program has approved its exact arguments."""

import asyncio
import json

from threadcrew import Agent, Crew, Team, tool

STOCK = {"kettle": 12, "toaster": 0}


@tool(safe=True)
def stock_level(item: str) -> int:
    """How many of an item are in stock."""
    return STOCK[item]


@tool
def order(item: str, quantity: int) -> str:
    """Order more of an item."""
    STOCK[item] += quantity
    return f"Ordered {quantity}."


def small_orders_only(card) -> bool | str:
    return json.loads(card.tool_call.arguments)["quantity"] <= 10 or "Order 10 at most."


async def main() -> None:
    team = Team(name="shop", participants=[Agent(name="Buyer", tools=["stock_level", "order"])])
    async with Crew(tools=[stock_level, order]) as crew:
        result = await crew.run(team, "Order toasters if we are out.", approve=small_orders_only)
    print(result.answer, STOCK)


asyncio.run(main())
