"""The events that earn a line in the log. None of their facts is text from a person or a model."""

import logging

from threadcrew.conversation import events as ev
from threadcrew.monitoring.logs import tag_run

log = logging.getLogger("threadcrew.runs")


def log_milestone(event: ev.Event) -> None:
    tag_run(event.run)
    match event:
        case ev.RunStarted():
            _say(event, "Run started", team=event.team.name, person=event.requester.id)
        case ev.Queued():
            _say(event, "Run queued", waiting_for=event.waiting_for)
        case ev.ApprovalRequested():
            subject = "tool" if event.tool_call else "code"
            facts = {"approval": event.approval_id, "subject": subject, "digest": event.digest}
            _say(event, "Approval requested", **facts)
        case ev.ApprovalSettled():
            facts = {"approval": event.approval_id, "decision": event.decision}
            _say(event, "Approval settled", **facts, person=event.person_id)
        case ev.HandoffRequested():
            _say(event, "Staff called", site=event.site, person=event.person_id)
        case ev.HandoffMissed():
            _say(event, "No staff came")
        case ev.HandoffEnded():
            _say(event, "Hand-off ended", how=event.how, person=event.person_id)
        case ev.RunFinished(receipt=receipt):
            _say(
                event,
                "Run finished",
                outcome=event.outcome,
                turns=receipt.turns,
                steps=receipt.steps,
                attempts=receipt.attempts,
                tokens=receipt.tokens,
                cached_tokens=receipt.cached_tokens,
                usd=receipt.usd if receipt.is_priced else None,
                seconds=round(receipt.seconds, 1),
            )
        case _:
            pass


def _say(event: ev.Event, message: str, **facts: object) -> None:
    log.info(message, extra={"facts": {"run": event.run, "event": event.type, **facts}})
