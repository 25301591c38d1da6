"""Facts from events in words, the same on every platform."""

import shlex

from threadcrew.conversation.events import (
    ApprovalRequested,
    ApprovalSettled,
    ExecutionFinished,
    Receipt,
)
from threadcrew.sandbox.interface import SandboxPolicy
from threadcrew.text import counted

SUPPLIERS = {"person": "a person", "team": "the team file", "agent": "an agent"}
ONLY_CHECKS = "Only the checks will run, on the files as they are now."


def sandbox_terms(policy: SandboxPolicy) -> str:
    network = f"network to {', '.join(policy.hosts)}" if policy.hosts else "no network"
    return f"{network}, {policy.timeout:g} s, {policy.memory_mb} MB"


def input_names(card: ApprovalRequested) -> list[str]:
    folders = (f"{folder}/ ({counted(files, 'file')})" for folder, files in card.folders.items())
    return [*folders, *(file.path for file in card.inputs)]


def card_terms(card: ApprovalRequested) -> dict[str, str]:
    """What else an approval covers, by name."""
    terms = {
        "Runs": shlex.join(card.proposal.command) if card.step and card.proposal else "",
        "Files": ", ".join(input_names(card)),
        "Checks": "; ".join(card.checks),
        "Sandbox": sandbox_terms(card.sandbox) if card.sandbox else "",
        "Digest": card.digest[:12],
    }
    return card.terms | {name: value for name, value in terms.items() if value}


def step_name(card: ApprovalRequested) -> str:
    return f"Step {card.step}: {card.title}" if card.title else f"Step {card.step}"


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


def figures_to_check(receipt: Receipt) -> str:
    figures = "; ".join(receipt.unsupported_figures)
    return figures and f"Check these figures, which no output, file or message shows: {figures}"


def spending(receipt: Receipt) -> str:
    parts = [counted(receipt.steps, "step")] if receipt.steps else []
    if receipt.attempts > bool(receipt.steps):  # Steps make one attempt, which is not news.
        parts.append(counted(receipt.attempts, "attempt"))
    parts += [counted(len(receipt.notes), "note")] if receipt.notes else []
    parts += [f"skill {name}" for name in receipt.skills]
    parts += [tokens(receipt.tokens, receipt.cached_tokens)]
    parts += [cost(receipt.usd, is_whole=receipt.is_priced), f"{receipt.seconds:.1f} s"]
    return " · ".join(filter(None, parts))


def tokens(number: int, cached: int) -> str:
    return counted(number, "token") + (f" ({cached:,} cached)" if cached else "")


def cost(usd: float | None, *, is_whole: bool) -> str:
    """Empty for what is known to have cost nothing."""
    if not usd:
        return "" if is_whole else "cost unknown"
    return f"${usd:.4f}" if is_whole else f"at least ${usd:.4f}"
