"""What is refused is not kept."""

import asyncio
import base64
import hashlib

import pytest

from tests.web.harness import PAUSE
from threadcrew.crew.crew import internals
from threadcrew.errors import TooLarge
from threadcrew.inbound import user_proxy

pytestmark = pytest.mark.asyncio(loop_scope="module")


def message(content, **fields):
    return {"text": "See this", "files": {"a.txt": base64.b64encode(content).decode()}, **fields}


async def at_work(launch):
    site = await launch(f"Let me see{PAUSE}")
    visitor = await site.visitor()
    conversation = await visitor.start()
    await visitor.until(conversation, "delta")
    store, id = internals(site.crew).store, conversation.rpartition("/")[2]
    return visitor, conversation, lambda: store.file_sizes(id)


async def test_of_messages_that_race_for_the_last_place_one_keeps_its_file(launch, monkeypatch):
    monkeypatch.setattr(user_proxy, "MAX_UNHEARD_MESSAGES", 1)
    visitor, conversation, kept = await at_work(launch)
    contents = [b"file %d" % number for number in range(5)]
    sent = (visitor.post(f"{conversation}/messages", json=message(it)) for it in contents)
    statuses = [answer.status_code for answer in await asyncio.gather(*sent)]

    assert sorted(statuses) == [200, 413, 413, 413, 413]
    for content, status in zip(contents, statuses, strict=True):
        download = await visitor.get(f"{conversation}/files/{hashlib.sha256(content).hexdigest()}")
        assert download.status_code == (200 if status == 200 else 404)
    assert len(await kept()) == 1


async def test_of_deliveries_with_one_key_one_keeps_its_file(launch):
    visitor, conversation, kept = await at_work(launch)
    bodies = [message(b"file %d" % number, key="same") for number in range(5)]
    await asyncio.gather(*(visitor.post(f"{conversation}/messages", json=it) for it in bodies))
    assert len(await kept()) == 1


async def test_a_refused_first_message_leaves_no_conversation(launch):
    site = await launch(settings={"workspace": {"stored_mb": 1}})
    with pytest.raises(TooLarge, match="keeps at most 1 MB"):
        await site.crew.start("coder", "See this", files={"a.bin": bytes(2**20 + 1)})
    assert await internals(site.crew).store.ids("", 10) == []
