"""Facts from events in words, the same on every platform."""

from threadcrew.conversation.events import ApprovalSettled, ExecutionFinished, Receipt
from threadcrew.sandbox.interface import SandboxPolicy
from threadcrew.text import counted

SUPPLIERS = {"person": "a person", "team": "the team file", "agent": "an agent"}


def sandbox_terms(policy: SandboxPolicy) -> str:
    network = f"network to {', '.join(policy.hosts)}" if policy.hosts else "no network"
    return f"{network}, {policy.timeout:g} s, {policy.memory_mb} MB"


def settlement(event: ApprovalSettled) -> str:
    match event.decision:
        case "approve":
            return f"Approved by {event.by}" + (" for the rest of the run" * event.rest_of_run)
        case "deny":
            return f"Denied by {event.by}" + (f": {event.reason}" if event.reason else "")
        case "superseded":
            return f"Edited by {event.by}"
        case "expired" | "cancelled":
            return event.decision.capitalize()


def execution_status(event: ExecutionFinished) -> str:
    if event.needs:
        return f"Not run: it needs {event.needs}. Its syntax is sound."
    if event.limit:
        return f"Stopped at the {event.limit} limit"
    return f"Exit {event.exit_code} in {event.seconds:.1f} s"


def spending(receipt: Receipt) -> str:
    parts = [counted(receipt.attempts, "attempt")] if receipt.attempts else []
    parts.append(counted(receipt.tokens, "token"))
    if receipt.usd:
        parts.append(f"${receipt.usd:.4f}")
    return " · ".join([*parts, f"{receipt.seconds:.1f} s"])
