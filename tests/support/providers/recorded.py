"""Real exchanges that another client had with providers, served again in their order.

They are VCR files from pydantic-ai's tests, and are not part of this project. An answer that was
not streamed is cut into events here, so for those only the content is the provider's own.
"""

import json

import yaml

from tests.support.providers.openai import OpenAIServer
from tests.support.providers.responses import response_events
from tests.support.providers.server import Raw, sse

_PIECE = 97  # The recordings do not say where the network split a stream.


class RecordedServer(OpenAIServer):
    path = r".*(completions|messages|responses|alt=sse)"

    def __init__(self, file, model):
        self.exchanges = yaml.load(file.read_bytes(), yaml.CSafeLoader)["interactions"]
        super().__init__(*(_answer(exchange["response"]) for exchange in self.exchanges))
        self.model = model

    def check_key(self, headers):
        return None

    def check(self, body):
        """What it is sent is compared with the recording afterwards."""

    def taken(self, number):
        return self.exchanges[number]["request"]["parsed_body"]

    def answered(self, number):
        """The events of that answer, or its body alone."""
        response = self.exchanges[number]["response"]
        if "parsed_body" in response:
            return [response["parsed_body"]]
        lines = response["body"]["string"].splitlines()
        return [json.loads(line[5:]) for line in lines if line.startswith("data: {")]


def _answer(response):
    body, status = response.get("parsed_body"), response["status"]["code"]
    if status != 200:
        return Raw([json.dumps(body).encode()], status, "application/json")
    data = ("".join(_events(body)) if body else response["body"]["string"]).encode()
    return Raw([data[at : at + _PIECE] for at in range(0, len(data), _PIECE)])


def _events(body):
    if "candidates" in body:
        return [sse(body)]
    if "output" in body:
        return response_events(body)
    if "choices" not in body:
        return _anthropic_events(body)
    [choice] = body["choices"]
    calls = [
        {"index": n, **call} for n, call in enumerate(choice["message"].get("tool_calls") or [])
    ]
    delta = {"index": 0, "delta": {**choice["message"], "tool_calls": calls}}
    end = {"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}
    return [sse(body | {"choices": [delta], "usage": None}), sse(body | {"choices": [end]})]


def _anthropic_events(body):
    def event(kind, **data):
        return sse({"type": kind, **data}, kind)

    yield event("message_start", message=body | {"content": [], "stop_reason": None})
    for index, block in enumerate(body["content"]):
        streamed = [key for key in ("thinking", "signature", "text", "input") if key in block]
        emptied = {key: type(block[key])() for key in streamed}
        yield event("content_block_start", index=index, content_block=block | emptied)
        for key in streamed:
            delta = {"type": f"{key}_delta", key: block[key]}
            if key == "input":
                delta = {"type": "input_json_delta", "partial_json": json.dumps(block[key])}
            yield event("content_block_delta", index=index, delta=delta)
        yield event("content_block_stop", index=index)
    yield event("message_delta", delta={"stop_reason": body["stop_reason"]}, usage=body["usage"])
    yield event("message_stop")
