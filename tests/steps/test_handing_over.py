"""The action `hand_over`."""

import pytest

from tests.steps.chatting import ADA, BOB, CHANNEL, Chat, add_team
from tests.support.threads import run_code, together, write_file
from threadcrew.errors import NotAllowed
from threadcrew.testing import tool_call

OVER = tool_call("hand_over", team="Legal")


def lookup(name: str) -> str:
    """Finds a contract."""
    return name


def add_legal(*participants, **options):
    add_team("legal", *participants, description="Knows our contracts.", **options)


async def test_the_request_its_files_and_its_history_go_to_a_run_of_the_other_team(threads):
    add_team("front")
    add_legal(approvers={"people": [BOB.id]}, sandbox={"timeout": 7})
    first = [run_code("print('seen')"), write_file("helper.py", "X = 1")]
    then = [together(OVER, run_code("print('never')")), run_code("print(open('a.txt').read())")]
    chat = await Chat.begin(
        threads, "front", "Read it", *first, *then, "Read.", "More.", files={"a.txt": b"terms"}
    )
    await chat.approve(by=ADA, rest_of_run=True)
    end = chat.end
    assert (end.outcome, end.reason) == ("stopped", "Handed over to the team legal.")
    assert "- legal: Knows our contracts." in chat.offered(0)["hand_over"]

    card = (await chat.pause()).card
    started = chat.all("run_started")[-1]
    assert (started.team.name, started.requester, started.timezone) == ("legal", ADA, "Asia/Tokyo")
    assert started.at == end.at  # One write holds both.
    assert chat.events[-1] is card and card.sandbox.timeout == 7
    assert [file.path for file in card.proposal.files] == ["step.py", "helper.py"]
    assert "seen" in chat.prompt() and "front handed this request over" in chat.prompt()
    assert "hand_over" not in chat.offered()
    with pytest.raises(NotAllowed):
        await chat.approve(by=ADA)
    await chat.approve(by=BOB)
    assert chat.printed == ["seen\n", "terms\n"] and chat.end.answer == "Read."

    await chat.say("And more")
    assert chat.all("run_started")[-1].team.name == "legal" and "hand_over" in chat.offered()


async def test_only_teams_that_are_open_to_that_person_there_are_named_or_taken(threads):
    add_team("front", description="The front desk.")
    add_team("nameless")
    add_team("here", description="Ours.", allowed={"channels": [CHANNEL]})
    add_legal(allowed={"people": [BOB.id]})
    chat = await Chat.begin(threads, "front", "Read it", OVER, "I cannot.")
    listed = chat.offered()["hand_over"]
    assert "- here: Ours." in listed
    assert not any(name in listed for name in ("legal", "nameless", "front"))
    assert "not on offer" in chat.results[0] and chat.outcome == "completed"


@pytest.mark.parametrize(
    ("changed", "told"),
    [
        ({"allowed": {"people": [BOB.id]}}, "not open to you"),
        ({"participants": [{"name": "Clerk", "tools": ["knowledge"]}]}, "not set up"),
    ],
)
async def test_a_team_that_cannot_take_it_after_all_leaves_it_here(threads, changed, told):
    add_team("front")
    add_legal()

    def change_and_hand_over(request):
        add_team("latecomer", description="New.")
        add_legal(**changed)
        return OVER

    chat = await Chat.begin(threads, "front", "Read it", change_and_hand_over, "I cannot.")
    assert told in chat.results[0] and chat.outcome == "completed"
    assert chat.offered(0) == chat.offered(1)


@pytest.mark.parametrize(
    ("ours", "theirs", "settings", "why"),
    [
        ({"approval": "never"}, {"approval": "never"}, {}, "without asking"),
        ({}, {"approval": "once"}, {}, "without asking"),
        ({}, {"participants": [{"name": "Clerk", "tools": ["lookup"]}]}, {}, "lacks: lookup"),
        ({"approvers": {"people": [ADA.id]}}, {}, {}, "who approves"),
        ({}, {"allowed": {"people": [ADA.id]}}, {}, "only to some"),
        ({}, {}, {"channels": {CHANNEL: {"team": "front"}}}, "This channel"),
    ],
)
async def test_a_hand_over_that_would_gain_anything_needs_a_click(
    threads, ours, theirs, settings, why
):
    add_team("front", **ours)
    add_legal(**theirs)
    replies = [OVER, OVER, "Read."]
    chat = await Chat.begin(threads, "front", "Read", *replies, settings=settings, tools=[lookup])
    assert chat.events[-1].title == "Hand this over to legal"
    assert why in chat.card.terms["Why you are asked"]
    await chat.deny("Try yourself", by=ADA)
    assert len(chat.all("run_started")) == 1
    await (await chat.approve(by=ADA)).pause()
    assert chat.end.answer == "Read." and chat.all("run_started")[-1].team.name == "legal"
