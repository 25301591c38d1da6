"""Who is told of a card, and what the Home tab shows them, with the present scopes and without."""

import pytest

from tests.bots.slack.driver import User
from tests.support.slack import rules
from tests.support.threads import python
from threadcrew import Person, Settings
from threadcrew.crew.crew import internals
from threadcrew.settings.schedules import Schedule
from threadcrew_bots.notices import notifier
from threadcrew_bots.slack import home, trial


def notices(user):
    return [text for text in user.told if " request to " in text]


def room(slack, kind, *members):
    channel = slack.workspace.add_channel(kind, members=[each.member.user for each in members])
    return f"slack:{channel.id}"


async def home_of(office, user):
    slack, id = office.chat.slack, user.member.user
    slack.workspace.homes.pop(id, None)
    await slack.open_home(id)
    view = await office.until(lambda: slack.workspace.homes.get(id))
    return "\n".join(
        part["text"] for part in rules.parts(view) if isinstance(part.get("text"), str)
    )


@pytest.mark.parametrize("scopes", ["present", "released"])
async def test_only_approvers_who_can_read_the_thread_are_told(office, chat, slack, scopes):
    if scopes == "released":
        slack.install_as_released()
    ada, bob = office.ada, office.bob
    cy, guest = User(chat, "Cy"), User(chat, "Gus", is_restricted=True)
    gone = User(chat, "Gone", deleted=True)
    office.add_team("ops", approvers={"people": ["slack:U404", gone.id, guest.id, cy.id, bob.id]})
    await office.open(*[python("print(1)")] * 4, slack_guests=True)
    await office.card(await ada.ask("ops: Count", channel=room(slack, "im", ada)))
    public, _ = await ada.ask("ops: Count", channel=room(slack, "channel", ada))
    for kind in ("group", "mpim"):
        await ada.ask("ops: Count", channel=room(slack, kind, ada, bob, gone))
    await office.until(lambda: len(notices(bob)) == 3)
    await office.notices_sent()
    assert [public.id in text for text in cy.told] == [True]
    assert guest.told == gone.told == ada.told == [] and len(notices(bob)) == 3
    assert "has every scope" in (finding := await trial(Settings(**chat.settings)))
    assert ("could also use channels:read" in finding) == (scopes == "released")


async def test_a_large_group_is_told_up_to_the_limit_and_never_twice(
    office, chat, slack, monkeypatch
):
    monkeypatch.setattr(notifier, "MAX_TOLD", 3)
    slack.install_as_released()
    slack.scopes.add("usergroups:read")
    group = [office.bob, *(User(chat, f"Lead {number}") for number in range(4))]
    slack.workspace.groups["S1"] = [each.member.user for each in (office.ada, *group)]
    approvers = {"people": [office.bob.id], "groups": ["slack:S1"], "not_requester": True}
    office.add_team("ops", approvers=approvers)
    for how in ("throttle", "fail", "lose"):
        chat.fault(how, "waits for your")
    await office.open(python("print(1)"), slack_user_groups=True)
    await office.ada.ask("ops: Count")
    await office.told(group[2], "waits for your approval")
    await office.notices_sent()
    assert [len(each.told) for each in (office.ada, *group)] == [0, 1, 1, 1, 0, 0]


async def test_home_shows_each_person_only_what_is_theirs(office, chat, slack, monkeypatch):
    ada, bob, cy = office.ada, office.bob, User(chat, "Cy")
    office.add_team("ops", approvers={"people": [bob.id, cy.id]})
    office.add_team("own", approval="never", allowed={"people": [ada.id]})
    await office.open(python("print(1)"), "Done.", python("print(2)"))
    await office.ending(await ada.ask("own: Total the *sales*"))
    parts, me = internals(office.crew), Person(id=ada.id, name="Ada")
    await parts.recipes.save((await parts.store.ids("", 2))[0], "totals", by=me)
    for hour in (8, 9):
        schedule = Schedule(cron=f"0 {hour} * * MON", task="Chase the invoices", team="ops")
        await parts.schedules.add(schedule, by=me)
    await office.card(await ada.ask("ops: Pay <!here>", channel=room(slack, "group", ada, bob)))

    hers, his, others = [await home_of(office, each) for each in (ada, bob, cy)]
    assert "Nothing waits for you" in hers and "Pay <!here>\n\nwaiting · ops" in hers
    assert "Total the *sales*\n\ncompleted · own" in hers and "totals\n\nsaved by Ada" in hers
    assert hers.count("Chase the invoices") == 2
    assert "Pay <!here>\n\nneeds your approval · ops · asked by Ada" in his
    assert not any(word in his for word in ("sales", "totals", "invoices"))
    assert "Nothing waits for you" in others and "Open the thread" not in others

    monkeypatch.setattr(home, "MAX_ROWS", 1)
    assert "And 1 more. End one with /crew unschedule NAME." in await home_of(office, ada)
    guest = User(chat, "Gus", is_restricted=True)
    assert (await home_of(office, guest)).startswith("Guests cannot use me here.")
    await slack.open_home(cy.member.user, tab="messages")
    assert slack.calls["views.publish"] == 5


async def test_without_the_scopes_home_shows_an_approver_no_more_than_their_notice(
    office, chat, slack
):
    slack.scopes -= {"channels:read", "groups:read"}
    ada, bob, cy = office.ada, office.bob, User(chat, "Cy")
    office.add_team("ops", approvers={"people": [bob.id, cy.id]})
    await office.open(python("print(1)"))
    await ada.ask("ops: Pay the bonus", channel=room(slack, "group", ada, bob))
    await office.told(bob, "waits for your approval")
    await office.notices_sent()
    his = await home_of(office, bob)
    assert "A request\n\nneeds your approval" in his and "bonus" not in his
    assert "Nothing waits for you" in await home_of(office, cy)
