"""Embeds, components, polls, stickers and voice messages."""

from tests.bots.contract.test_handoff import shop, visiting

DONE = "Completed"


def poll(question, *answers):
    listed = [{"answer_id": n, "poll_media": {"text": a}} for n, a in enumerate(answers, 1)]
    counts = [{"id": 1, "count": 3, "me_voted": False}]
    return {
        "question": {"text": question},
        "answers": listed,
        "expiry": "2099-01-01T00:00:00+00:00",
        "allow_multiselect": False,
        "layout_type": 1,
        "results": {"is_finalized": False, "answer_counts": counts},
    }


async def test_a_forwarded_alert_brings_its_embeds_components_and_files(server, office, ada):
    await office.open("Seen.", discord_direct_messages=True)
    log = server.world.attachment_wire(server.world.attach("trace.log", b"line 7 of db.py"))
    link = {"type": 2, "style": 5, "label": "Runbook", "url": "https://wiki.example/db"}
    within = [
        {"type": 9, "components": [{"type": 10, "content": "Pool is empty"}], "accessory": link},
        {"type": 13, "file": {"url": log["url"], "attachment_id": log["id"]}},
        {
            "type": 12,
            "items": [{"media": {"url": "https://a.example/g.png"}, "description": "Load"}],
        },
    ]
    embed = {"author": {"name": "Pager"}, "title": "Down", "footer": {"text": "eu-west"}}
    alert = server.add_person("Monitor", bot=True).say(
        server.general, embeds=[embed], components=[{"type": 17, "components": within}]
    )
    ada.say(ada.direct, forwarded=alert)
    await server.sees(DONE)
    words = (
        "Pager\nDown\neu-west\nPool is empty\nRunbook (https://wiki.example/db)\nLoad\nhttps://a."
    )
    assert words in office.prompt() and "line 7 of db.py" in office.prompt()


async def test_polls_and_stickers_are_read_and_a_voice_message_is_answered(server, office, ada):
    await office.open("One.", "Two.")
    asked = server.add_person("Bob").say(server.general, poll=poll("Lunch?", "Soup", "Pie"))
    ada.say(server.general, f"{server.bot.mention} Who won?", reply_to=asked, stickers=["Big Wave"])
    thread = (await server.sees(DONE)).channel
    assert "Bob: Poll: Lunch?\n- Soup (votes: 3)\n- Pie (votes: 0)" in office.prompt()
    assert "Who won?\n:Big_Wave:" in office.prompt()

    ada.say(thread, stickers=["Thumbs up!"])
    ada.say(thread, files={"voice-message.ogg": b"OggS"})
    await server.sees("I cannot listen", thread)
    assert len(office.model.requests) == 1
    ada.say(thread, poll=poll("Which chart?", "Bars", "Lines"))
    await server.sees("Two.", thread)
    assert "Poll: Which chart?" in office.prompt()


async def test_a_visitor_gets_no_bare_id(office, chat):
    office.add_team("desk", "ConversationAgent")
    await office.open(sites=shop(chat))
    async with visiting(office) as visitor:
        await visitor.post("handoffs", text="A person, please")
        await office.sees(thread := await office.thread(), button="Reply")
        await office.ada.ask("reply: I will ask <#404>", thread=thread)
        await office.told(office.ada, "mention in it as an id")
        assert await visitor.seen("handoff_message") == []
