"""The audit list: decisions from the logs, with changes and refusals, in one order of time."""

from collections.abc import AsyncIterator
from datetime import datetime

from threadcrew.conversation.events import ApprovalRequested, ApprovalSettled
from threadcrew.crew.catalogue import Catalogue, Decision, checked_cursor
from threadcrew.store.audit import Audit
from threadcrew.store.index import name_parts, names_of
from threadcrew.values import Value

_VERDICTS = {
    "approve": "approved",
    "deny": "denied",
    "accept": "signed off",
    "changes": "sent back",
    "reject": "rejected",
    "retry": "retried",
}


class Row(Value):
    position: str
    at: datetime
    by: str
    person_id: str | None
    """None for a policy."""
    verdict: str
    what: str
    detail: str = ""
    digest: str = ""
    conversation: str | None = None
    title: str = ""
    run: int | None = None


async def audit_rows(
    catalogue: Catalogue, *, person: str | None = None, cursor: str | None = None
) -> AsyncIterator[Row]:
    """The latest first. What is about no conversation is for those who may read everything."""
    before = checked_cursor(cursor)
    others = _changes_and_refusals(catalogue, person, before)
    other = await anext(others, None)
    async for decision in catalogue.decisions(person=person, before=before):
        while other and other.position > decision.position:
            yield other
            other = await anext(others, None)
        yield _decided(decision)
    while other:
        yield other
        other = await anext(others, None)


async def _changes_and_refusals(
    catalogue: Catalogue, person: str | None, before: str | None
) -> AsyncIterator[Row]:
    async for position, entry in Audit(catalogue.store.records).entries(before):
        if not names_of(entry.person_id, entry.by).issuperset(name_parts(person or "")):
            continue
        summary = await catalogue.summary(entry.conversation) if entry.conversation else None
        if summary or catalogue.reader is None:
            yield Row(position=position, title=summary.title if summary else "", **dict(entry))


def _decided(decision: Decision) -> Row:
    request, answer = decision.request, decision.answer
    what, digest, remarks = "The result", "", []
    if isinstance(request, ApprovalRequested) and isinstance(answer, ApprovalSettled):
        verdict = _VERDICTS[answer.decision] if answer.person_id else "waived"
        command = " ".join(request.proposal.command) if request.proposal else ""
        what, digest = request.tool_call.name if request.tool_call else command, request.digest
        remarks = [
            request.title,
            "edited first" if request.replaces else None,
            "and all later steps" if answer.rest_of_run else None,
            f"with {', '.join(request.hosts)}" if request.hosts else None,
            answer.reason,
        ]
    else:
        verdict = _VERDICTS[getattr(answer, "choice", "")]
        what = "An interrupted step" if verdict == "retried" else what
    return Row(
        position=decision.position,
        at=answer.at,
        by=answer.by,
        person_id=answer.person_id,
        verdict=verdict,
        what=what,
        detail=" · ".join(filter(None, remarks)),
        digest=digest,
        conversation=decision.conversation.id,
        title=decision.conversation.title,
        run=answer.run,
    )
