"""Nobody has to watch the thread."""

import asyncio
import re
from datetime import timedelta

from tests.support.threads import python
from threadcrew.crew.crew import internals
from threadcrew_bots.notices import occasions

WAITS = r"^Ada's request to `?ops`? waits for your approval: https://\S+$"


def notices(user):
    return [text for text in user.told if " request to " in text]


async def test_an_approver_is_told_of_each_card_and_the_asker_of_a_late_ending(office, monkeypatch):
    office.add_team("ops", approvers={"people": [office.bob.id, office.ada.id, "lines:elsewhere"]})
    await office.open(python("raise KeyError('@here')"), python("print(2)"), "Done.")
    card = await office.card(thread := await office.ada.ask("ops: A secret task"))
    [notice] = await office.told(office.bob, WAITS)
    assert notice.endswith(re.sub(r"\D", "", str(thread if isinstance(thread, int) else thread[1])))
    await office.ada.say("Any news?", thread=thread)
    await office.bob.click(card, "Approve")
    card = await office.card(thread, r"print\(2\)")
    await office.until(lambda: len(notices(office.bob)) == 2)
    assert office.ada.told == []

    monkeypatch.setattr(occasions, "LONG", timedelta(0))
    await office.bob.click(card, "Approve")
    await office.told(office.ada, r"^Your request to `?ops`? is done: https://\S+$")
    await office.notices_sent()
    assert (len(notices(office.bob)), len(notices(office.ada))) == (2, 1)


async def test_the_asker_is_told_once_a_card_has_waited_long(office, monkeypatch):
    monkeypatch.setattr(occasions, "LONG", timedelta(seconds=0.5))
    await office.open(python("print(1)"))
    await office.ada.ask("Count")
    await office.told(office.ada, "^Your request to `?coder`? waits for your approval")
    await office.notices_sent()
    assert (len(office.ada.told), office.bob.told) == (1, [])


async def test_a_notice_is_sent_once_across_a_crash_and_a_failure(office, chat):
    office.add_team("ops", approvers={"people": [office.bob.id]})
    failed, held = chat.fault("fail", "waits for your"), chat.fault("hold", "waits for your")
    await office.open(python("print(1)"))
    await office.ada.ask("ops: Count")
    await office.until(lambda: failed() and held())
    await office.close()
    await office.open()
    await office.notices_sent()
    assert len(office.bob.told) == 1 and re.match(WAITS, office.bob.told[0])


async def test_a_notice_that_hangs_holds_up_nothing(office, chat):
    office.add_team("ops", approvers={"people": [office.bob.id]})
    held = chat.fault("hold", "waits for your")
    await office.open(python("print(1)"), "It is one.")
    card = await office.card(thread := await office.ada.ask("ops: Count"))
    await office.until(held)
    await office.bob.click(card, "Approve")
    await office.sees(thread, "It is one.")


async def test_nobody_is_told_of_a_card_that_was_settled_during_an_outage(office, chat):
    office.add_team("ops", approvers={"people": [office.bob.id]})
    struck = chat.fault("fail", "waits for your")
    await office.open(python("print(1)"))
    thread = await office.ada.ask("ops: Count")
    await office.until(struck)
    chat.set_outage(True)
    [id] = await internals(office.crew).store.ids("", 2)
    await office.crew.stop(id, by=(await office.crew.events(id))[0].requester)
    chat.set_outage(False)
    await office.ending(thread)
    await office.notices_sent()
    assert office.bob.told == office.ada.told == []


async def test_a_card_from_before_notices_existed_brings_none(office, chat):
    office.add_team("ops", approvers={"people": [office.bob.id]})
    await office.open(python("print(1)"))
    thread = await office.ada.ask("ops: Count")
    await office.told(office.bob, WAITS)
    await office.notices_sent()
    records, kind = internals(office.crew).records, f"{chat.name}.notified"
    [record] = await records.of_kind(kind)
    await records.delete(kind, record.name)
    await office.ada.say("Any news?", thread=thread)
    while not await records.of_kind(kind):
        await asyncio.sleep(0.02)
    await office.notices_sent()
    assert len(office.bob.told) == 1
