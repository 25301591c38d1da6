from contextlib import AsyncExitStack

import httpx
import pytest
import yaml

from tests.support.threads import ADA
from tests.web.harness import ADMIN_TOKEN, PATIENCE_SECONDS, Caller, PausingModel, Site, bearer
from threadcrew.crew.crew import internals
from threadcrew.settings import Settings

TALKER = {"talker": {"participants": ["ConversationAgent"]}}


class Server(Site):
    async def key(self, name="ci", *scopes, **options):
        """A caller with a new key."""
        key, token = await internals(self.crew).keys.create(
            name, by=ADA, scopes=scopes or ["ask"], **options
        )
        caller = Caller(await self._client("/v1", bearer(token)))
        caller.key, caller.token = key, token
        return caller


@pytest.fixture
async def launch(tmp_path, sandbox_settings):
    """Starts a server whose model gives these replies. `teams` are added to the built-in ones."""
    async with AsyncExitStack() as stack:

        async def launch(*replies, teams=None, actions=False, **settings):
            for name, team in (TALKER | (teams or {})).items():
                definition = {"name": name, "participants": ["CodeGenAgent"], **team}
                (tmp_path / f"{name}.yaml").write_text(yaml.safe_dump(definition))
            values = {"admin_token": ADMIN_TOKEN, "teams_dir": tmp_path, **sandbox_settings}
            server = Server(Settings(**values | settings), PausingModel(*replies, actions=actions))
            stack.push_async_callback(server.stop)
            await server.start()
            return server

        yield launch


@pytest.fixture
async def http():
    async with httpx.AsyncClient(trust_env=False, verify=False, timeout=PATIENCE_SECONDS) as http:
        yield http
