"""Reads a conversation's stream, and holds it against what the model server sent."""

import json
import time
from contextlib import aclosing


class Unfaithful(Exception):
    """A contender did less than the work, so its figure would mean nothing."""


class Reading:
    """What one reader has been shown, and how long after it was sent each token arrived."""

    def __init__(self, script):
        self.script = script
        self.turns = 0
        self.delays = []
        self._text = ""
        self._tokens = self._characters = 0

    def take(self, event, now):
        if event["type"] == "delta":
            self._show(self._text[: event["offset"]] + event["text"], now)
        elif event["type"] == "message" and event["role"] == "agent":
            self._show(event["text"], now)
            if self._tokens < len(self.script.replies[self.turns].tokens):
                raise Unfaithful(f"Reply {self.turns + 1} lacks its end.")
            self.turns += 1
            self._text, self._tokens, self._characters = "", 0, 0

    def overdue(self, now):
        """How long each token that was sent, and has not arrived, has been on its way."""
        sent = [at for reply in self.script.replies[self.turns :] for at in reply.sent_at]
        return [now - at for at in sent[self._tokens :]]

    def check_complete(self, turns):
        asked = len(self.script.replies)
        if not self.turns == asked == turns:
            raise Unfaithful(f"Of {turns} replies, {asked} were asked for and {self.turns} shown.")
        history = 0
        for number, reply in enumerate(self.script.replies, start=1):
            if reply.prompt_bytes < history:
                raise Unfaithful(f"Prompt {number} is too short to hold the history.")
            history += len(reply.text)

    def _show(self, text, now):
        replies = self.script.replies
        if self.turns >= len(replies) or not replies[self.turns].text.startswith(text):
            raise Unfaithful(f"Reply {self.turns + 1} is not what the model sent.")
        self._text, reply = text, replies[self.turns]
        for token in reply.tokens[self._tokens :]:
            if self._characters + len(token) > len(text):
                break
            self.delays.append(now - reply.sent_at[self._tokens])
            self._tokens += 1
            self._characters += len(token)


async def events_of(server, id):
    headers = {"Accept": "text/event-stream"}
    async with server.http.get(f"/v1/conversations/{id}/events", headers=headers) as response:
        rest = b""
        async for data in response.content.iter_any():
            *lines, rest = (rest + data).split(b"\n")
            for line in lines:
                if line.startswith(b"data: "):
                    yield json.loads(line[6:])


async def converse(server, reading, turns):
    """Has the three agents take that many turns, and checks that all of it arrived."""
    asked = {"team": f"trio-{turns}", "text": reading.script.task}
    id = (await server.post("/v1/conversations", asked))["id"]
    async with aclosing(events_of(server, id)) as events:
        async for event in events:
            reading.take(event, time.monotonic())
            if event["type"] == "run_finished":
                break
    reading.check_complete(turns)
