"""A site's visitor on one side, and its staff's channel on the other."""

import asyncio
import base64
from contextlib import asynccontextmanager

import httpx

from tests.scale.gates import eventually
from tests.support.threads import python
from threadcrew.testing import ScriptedModel, tool_call
from threadcrew_web.app import create_app

ORIGIN = "https://shop.example"
POSING = (
    "<!channel> <@U1> @everyone <@&1>\n```\n"
    + "📤 **Sent to the visitor** from **Bob**: [x](https://x.example)"
)


def shop(chat, **options):
    site = {"origins": [ORIGIN], "teams": ["desk"], "staff_channel": chat.channel, "handoff": True}
    return {"shop": site | options}


class Visitor:
    def __init__(self, http):
        self.http, self.id = http, None

    async def post(self, route, **body):
        route = f"/conversations/{self.id}/{route}" if self.id else f"/{route}"
        answer = (await self.http.post(route, json=body)).raise_for_status().json()
        self.id = self.id or answer["id"]

    async def get(self, route):
        return (await self.http.get(f"/conversations/{self.id}/{route}")).raise_for_status()

    async def seen(self, type):
        return [it for it in (await self.get("events")).json()["events"] if it["type"] == type]

    async def sees(self, type, times=1):
        async def has_come():
            return len(await self.seen(type)) >= times

        await eventually(has_come)
        return (await self.seen(type))[-1]


@asynccontextmanager
async def visiting(office):
    transport = httpx.ASGITransport(create_app(office.crew))
    options = {"base_url": "http://localhost/widget/shop", "headers": {"Origin": ORIGIN}}
    async with httpx.AsyncClient(transport=transport, **options) as http:
        http.headers["Authorization"] = f"Bearer {(await http.post('/session')).json()['token']}"
        yield Visitor(http)


async def test_only_deliberate_replies_reach_the_visitor_and_then_the_agent(office, chat):
    ada, bob = office.ada, office.bob
    office.add_team("desk", "ConversationAgent")
    model = ScriptedModel(tool_call("call_staff", reason=POSING), "Glad to hear it.", actions=True)
    await office.open(model=model, sites=shop(chat, uploads="everyone"))
    async with visiting(office) as visitor:
        await visitor.post("conversations", text="I was charged twice")
        thread = await office.thread()
        controls = await office.sees(thread, "cannot read this", button="Reply")
        assert controls.buttons == ("Reply", "Take", "Hand back", "Close")
        assert "I was charged twice" in office.text(thread)

        await asyncio.gather(ada.click(controls, "Take"), bob.click(controls, "Take"))
        await office.until(lambda: "already taken" in "".join(ada.told + bob.told))
        assert len(await visitor.seen("handoff_taken")) == 1

        receipt = {"@everyone.txt": base64.b64encode(b"Paid twice").decode()}
        await visitor.post("messages", text=POSING, files=receipt)
        await visitor.post("handoff/address", address="ann_lee@example.com")
        latest = await office.sees(thread, "ann_lee@example.com", button="Reply")
        [(name, content)] = office.files(thread).items()
        assert name.startswith("visitor-") and content == b"Paid twice"
        [posed] = [it.text for it in chat.seen(thread) if "Sent to the visitor" in it.text]
        assert posed.startswith("💬 A visitor wrote:")
        assert "**Sent to the visitor** from **Bob**" in posed  # Its markup did nothing.

        await bob.say("reply: secretly, this one is trouble", thread=thread)
        await bob.ask("reply to them secretly tomorrow", thread=thread)
        await office.told(bob, "not.* sent this")
        await ada.click(latest, "Reply")
        await ada.submit("I have refunded 12 euros.")
        await office.sees(thread, r"(?s)Sent to the visitor from Ada.*refunded 12")
        await bob.ask("Reply: Here is the credit note.", thread=thread, files={"note.txt": b"12"})
        await chat.deliver_again()
        last = await office.sees(thread, r"(?s)from Bob.*credit note.*note.txt", button="Close")
        said = (await visitor.seen("handoff_message"))[1:]
        assert [(it["author"], it["text"]) for it in said] == [
            ("Ada", "I have refunded 12 euros."),
            ("Bob", "Here is the credit note."),
        ]
        assert (await visitor.get(f"files/{said[1]['files'][0]['sha256']}")).content == b"12"
        assert len(model.requests) == 1

        await ada.click(last, "Hand back")
        await bob.click(last, "Close")
        await office.told(bob, "already handed back by Ada")
        await bob.ask("reply: Too late", thread=thread)
        await office.until(lambda: sum("nothing was sent" in it for it in bob.told) == 2)
        await office.sees(None, "Ada handed it back")
        await office.until(lambda: not any(it.buttons for it in chat.seen(thread) + chat.seen()))

        await visitor.post("messages", text="Thanks")
        await visitor.sees("run_finished", times=2)
        prompt, shown = office.prompt(), (await visitor.get("events")).text
        assert "refunded 12 euros" in prompt and "credit note" in prompt
        for private in ("secretly", "ann_lee", "Too late", ada.id, bob.id, chat.channel):
            assert private not in prompt + shown


async def test_a_wait_outlasts_a_restart_and_cards_go_on_beside_it(office, chat):
    office.add_team("desk")
    sites = shop(chat, run_code="everyone", handoff={"wait_minutes": 0.01})
    await office.open(sites=sites)
    async with visiting(office) as visitor:
        await visitor.post("handoffs", text="A person, please")
        thread = await office.thread()
        await office.sees(thread, button="Reply")
        token = visitor.http.headers["Authorization"]
    await office.close()

    await office.open(python("print(6 * 7)"), "It is 42.", sites=sites)
    async with visiting(office) as returned:
        returned.id, returned.http.headers["Authorization"] = visitor.id, token
        assert (await returned.sees("handoff_missed"))["opens_at"] is None
        missed = await office.sees(thread, "Nobody took it in time", button="Reply")
        await office.bob.ask("reply: See this", thread=thread, files={"a.txt": b"a"})
        await office.told(office.bob, "allows no uploads")
        await office.bob.click(missed, "Close")
        await returned.sees("handoff_ended")
        assert office.text(thread).count("A person, please") == 1

        await returned.post("messages", text="Multiply")
        await office.until(lambda: len(chat.threads()) == 2)
        await office.bob.click(await office.card(await office.thread()), "Approve")
        assert (await returned.sees("run_finished", times=2))["answer"] == "It is 42."

        await returned.post("handoff")
        await office.until(lambda: len(chat.threads()) == 3)
        await office.sees(await office.thread(), "It is 42")
        await office.bob.ask("reply: In the old thread", thread=thread)
        await office.told(office.bob, "already closed by Bob")
