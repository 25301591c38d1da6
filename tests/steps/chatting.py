"""A conversation as a bot begins it, which is where `schedule` and `hand_over` are offered."""

from pathlib import Path

import yaml

from tests.support.threads import ADA, BOB, Thread
from threadcrew.crew.crew import internals
from threadcrew.inbound.reception import InboundMessage
from threadcrew.testing import ScriptedModel

CHANNEL = "slack:C1"
ADA = ADA.model_copy(update={"channel": CHANNEL}).in_zone("Asia/Tokyo")
BOB = BOB.model_copy(update={"channel": CHANNEL})


def add_team(name, *participants, **options):
    team = {"name": name, "participants": list(participants or ["CodeGenAgent"]), **options}
    Path("teams").mkdir(exist_ok=True)
    Path("teams", f"{name}.yaml").write_text(yaml.safe_dump(team))


class Chat(Thread):
    @classmethod
    async def begin(cls, threads, team, text, *replies, files=None, settings=None, **options):
        model = ScriptedModel(*replies, actions=True)
        crew = await threads.crew(model, {"teams_dir": "teams", **(settings or {})}, **options)
        message = InboundMessage(ADA, text, files or {}, None, team, in_chat=True)
        return await cls(crew, await internals(crew).reception.begin(message), model).pause()

    @property
    def parts(self):
        return internals(self.crew)

    async def say(self, text, by=ADA):
        await self.parts.reception.receive(
            self.id, InboundMessage(by, text, {}, None, None, in_chat=True)
        )
        return await self.pause()

    def offered(self, number=-1):
        return {tool.name: tool.description for tool in self.model.requests[number].tools}
