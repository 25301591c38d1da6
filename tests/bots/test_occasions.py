"""Who is told what, and when."""

from datetime import UTC, datetime, timedelta

import pytest

from threadcrew import Person, Team
from threadcrew.conversation import events as ev
from threadcrew_bots.notices.occasions import occasions

START = datetime(2026, 1, 1, tzinfo=UTC)
ADA = Person(id="slack:ADA", name="Ada")
RECEIPT = ev.Receipt(checks=(), attempts=0, turns=0, tokens=0, usd=None, seconds=0)
CARD = ev.ApprovalRequested(approval_id="a", digest="d", author="Coder")
QUESTION = ev.InputRequested(request_id="q", kind="question", text="Which year?")


def started(**approvers):
    team = Team(name="ops", participants=["CodeGenAgent"], approvers=approvers)
    return ev.RunStarted(team=team, requester=ADA)


def approved(by):
    return ev.ApprovalSettled(approval_id="a", decision="approve", by=by, person_id=f"slack:{by}")


def ended(outcome="completed", reason=""):
    return ev.RunFinished(outcome=outcome, reason=reason, receipt=RECEIPT)


def told(by_minute, now=60):
    events, run = [], 0
    for seq, (minute, event) in enumerate(by_minute.items(), 1):
        run += isinstance(event, ev.RunStarted)
        at = START + timedelta(minutes=minute)
        events.append(event.model_copy(update={"seq": seq, "run": run, "at": at}))
    return [
        ("approvers" if each.is_for_approvers else "Ada", (each.at - START).seconds / 60, each.news)
        for each in occasions(events, START + timedelta(minutes=now))
    ]


APPROVAL = "waits for your approval"


@pytest.mark.parametrize(
    ("by_minute", "expected"),
    [
        ({0: started(), 1: ended()}, []),
        ({0: started(), 2: ended()}, [("Ada", 2, "is done")]),
        ({0: started(), 3: ended("failed")}, [("Ada", 3, "has failed")]),
        ({0: started(), 3: ended("stopped", "Bob denied it.")}, [("Ada", 3, "was stopped")]),
        ({0: started(), 3: ended("stopped", "Ada stopped it.")}, []),
        ({0: started(), 1: CARD, 9: approved("ADA"), 10: ended()}, []),
        ({0: started(), 1: CARD, 9: approved("BOB"), 10: ended()}, [("Ada", 10, "is done")]),
        ({0: started(), 3: ended(), 4: started()}, []),
        ({0: started(), 1: CARD, 9: approved("BOB")}, []),
        ({0: started(), 1: CARD}, [("approvers", 1, APPROVAL), ("Ada", 2, APPROVAL)]),
        ({0: started(people=["slack:BOB"]), 1: CARD}, [("approvers", 1, APPROVAL)]),
        ({0: started(not_requester=True), 1: CARD}, [("approvers", 1, APPROVAL)]),
        ({0: started(people=["slack:BOB"]), 1: QUESTION}, [("Ada", 2, "waits for your answer")]),
        ({0: started(), 1: CARD.model_copy(update={"expires_at": START})}, []),
    ],
)
def test_a_notice_is_for_what_still_holds_and_whoever_has_looked_away(by_minute, expected):
    assert told(by_minute) == expected


def test_an_ending_of_over_a_day_ago_is_no_news():
    assert told({0: started(), 3: ended()}, now=25 * 60) == []
