"""What the tests of the API share."""

import asyncio
import base64

from tests.web.harness import PATIENCE_SECONDS

WAIT = {"wait": PATIENCE_SECONDS - 5}
SECRET = "whsec_" + base64.b64encode(b"a secret of enough bytes for tests").decode()
SIGN_OFF = {"participants": ["ConversationAgent"], "human_input_mode": "TERMINATE"}


def failure(response):
    return response.status_code, response.json()["error"]["code"]


def encoded(**files):
    return {
        name.replace("_", "."): base64.b64encode(text.encode()).decode()
        for name, text in files.items()
    }


async def ask(caller, text="Do the task", **body):
    """Returns how the run stands once it is over or waits, and its path."""
    answer = await caller.post("/conversations", params=WAIT, json={"text": text, **body})
    assert answer.status_code == 200, answer.text
    return answer.json(), f"/conversations/{answer.json()['id']}"


async def settled(caller, path):
    return (await caller.get(path, params=WAIT)).json()


async def until(find):
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not (found := find()):
            await asyncio.sleep(0.01)
    return found
