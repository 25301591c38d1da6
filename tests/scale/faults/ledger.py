"""A tool with a side effect that outlives the process that caused it."""

import time
from pathlib import Path

LEDGER = Path("ledger.txt")


def charge(order: int) -> str:
    """Charges for an order."""
    with LEDGER.open("a") as ledger:
        ledger.write(f"{order}\n")
    time.sleep(0.3)  # Time to be killed after the effect and before its record.
    return f"Charged for order {order}."
