"""A site whose staff approve, and whose visitors cannot."""

import re

import pytest
from playwright.async_api import expect

from tests.bots.office import Office
from tests.bots.slack.driver import Driver
from tests.web.chat import Chat
from tests.web.harness import python
from threadcrew import Person
from threadcrew.errors import NotAllowed

pytestmark = pytest.mark.asyncio(loop_scope="module")

SHOP = {"teams": ["custom"], "run_code": "everyone", "staff_channel": "slack:C1"}
DANA = Person(id="slack:U1", name="Dana", channel="slack:C1")


async def test_from_a_visitor_to_a_click_in_slack_to_the_result(host, page, sandbox_settings):
    async with Driver("http") as slack:
        office = Office(slack, sandbox_settings)
        office.add_team("custom", approval="never", allowed={"sites": ["shop"]})
        shop = {**SHOP, "origins": [host.origin], "staff_channel": slack.channel}
        try:
            await office.open(python("print(6 * 7)"), "It is 42.", sites={"shop": shop})
            chat = await Chat.open(page, host.page(office.url, mode="page"))
            await chat.say("Multiply six by seven")
            await expect(chat.status).to_have_text("Waiting for approval")
            await expect(page.get_by_role("button", name=re.compile("Approve|Edit"))).to_have_count(
                0
            )

            await office.bob.click(await office.card(await office.thread(), r"6 \* 7"), "Approve")
            await expect(chat.cards("Approval")).to_contain_text("Approved by Bob")
            await expect(chat.cards("Result").locator("pre")).to_have_text("42")
        finally:
            await office.close()
        assert slack.mischief == []


@pytest.mark.parametrize("policy", ["never", "once"])
async def test_every_piece_of_code_waits_for_the_staff(launch, policy):
    inner = {"name": "inner", "participants": ["CodeGenAgent"], "approval": policy}
    team = {"participants": [inner], "approval": policy}
    site = await launch(python("1 / 0"), python("print(2)"), team=team, shop=SHOP)
    visitor = await site.shopper()
    conversation = await visitor.start()
    id = conversation.rpartition("/")[2]
    card = await visitor.until(conversation, "approval_requested")
    assert not card["offers_rest_of_run"]

    for body in ({}, {"code": "print('mine')"}, {"decision": "deny", "reason": "Run mine"}):
        assert (await visitor.approve(conversation, **body)).status_code == 403
    requester = (await site.crew.events(id))[0].requester
    with pytest.raises(NotAllowed):
        await site.crew.decide(id, card["approval_id"], "approve", by=requester)

    await site.crew.decide(id, card["approval_id"], "approve", by=DANA)
    repair = await visitor.until(conversation, "approval_requested", after=card["seq"])
    assert (await visitor.events(conversation))[-1] == repair
    assert (await visitor.post(f"{conversation}/stop")).json() == {"stopped": True}

    site.model.unused.append(python("print(3)"))
    end = await visitor.until(conversation, "run_finished")
    await visitor.post(f"{conversation}/messages", json={"text": "Again"})
    later = await visitor.until(conversation, "approval_requested", after=end["seq"])
    assert (await visitor.events(conversation))[-1] == later


async def test_a_teams_own_approvers_still_bind_the_channel(launch):
    team = {"approvers": {"people": ["slack:U2"]}}
    site = await launch(python("print(1)"), team=team, shop=SHOP)
    visitor = await site.shopper()
    conversation = await visitor.start()
    card = await visitor.until(conversation, "approval_requested")
    decision = conversation.rpartition("/")[2], card["approval_id"], "approve"
    with pytest.raises(NotAllowed):
        await site.crew.decide(*decision, by=DANA)
    await site.crew.decide(*decision, by=DANA.model_copy(update={"id": "slack:U2"}))
    assert (await visitor.until(conversation, "execution_finished"))["stdout"] == "1\n"
