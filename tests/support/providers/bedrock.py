"""Claude through Bedrock's ConverseStream, with an API key."""

import json
import struct
from zlib import crc32

from tests.support.providers.claude import Block, Claude
from tests.support.providers.openai import OpenAIServer
from tests.support.providers.server import Raw, Reply, require


class BedrockServer(OpenAIServer):
    model = "bedrock/us.anthropic.claude-sonnet-5-5"
    path = r"/v1/model/[^/]+/converse-stream"

    def __init__(self, *steps, **options):
        super().__init__(*steps, **options)
        self.claude = Claude()

    def check(self, body):
        roles = [message["role"] for message in body["messages"]]
        require(roles == ["user", "assistant"] * (len(roles) // 2) + ["user"], "Must alternate.")
        self.claude.check(self.blocks(body))

    def blocks(self, body):
        rows = [("tool", body.get("toolConfig", {}).get("tools", []))]
        rows += [("system", body.get("system", []))]
        rows += [(message["role"], message["content"]) for message in body["messages"]]
        blocks = []
        for role, part in ((role, part) for role, parts in rows for part in parts):
            if "cachePoint" in part:
                blocks[-1] = Block(blocks[-1].content, is_marked=True)
            elif thought := part.get("reasoningContent", {}).get("reasoningText"):
                signed = {"thinking": thought["text"], "signature": thought["signature"]}
                blocks.append(Block.of(role, {"type": "thinking", **signed}))
            else:
                blocks.append(Block.of(role, part))
        return blocks

    def answer(self, request):
        if not isinstance(reply := super().answer(request), Reply):
            return reply
        frames = [_frame(kind, data) for kind, data in self.events(reply, request)]
        return Raw(frames, content_type="application/vnd.amazon.eventstream")

    def events(self, reply, request):
        blocks, contents = self.blocks(request.body), []
        if reply.reasoning:
            self.issued.append(self.claude.sign(blocks, reply.reasoning))
            parts = {"text": reply.reasoning}, {"signature": self.issued[-1]}
            contents.append((None, [{"reasoningContent": part} for part in parts]))
        contents += [(None, [{"text": reply.text}])] if reply.text else []
        for index, (name, arguments) in enumerate(reply.calls):
            start = {"toolUse": {"toolUseId": f"use_{len(self.requests)}_{index}", "name": name}}
            contents.append((start, [{"toolUse": {"input": json.dumps(arguments)}}]))
        yield "messageStart", {"role": "assistant"}
        for index, (start, deltas) in enumerate(contents):
            place = {"contentBlockIndex": index}
            yield from [("contentBlockStart", {**place, "start": start})] if start else []
            yield from (("contentBlockDelta", {**place, "delta": delta}) for delta in deltas)
            yield "contentBlockStop", place
        yield "messageStop", {"stopReason": "tool_use" if reply.calls else "end_turn"}
        read, written, rest = self.claude.bill(blocks)
        usage = {"cacheReadInputTokens": read, "cacheWriteInputTokens": written}
        usage |= {"inputTokens": rest, "outputTokens": 100}
        yield "metadata", {"usage": {**usage, "totalTokens": sum(usage.values())}, "metrics": {}}


def _frame(kind, data):
    fields = {":event-type": kind, ":content-type": "application/json", ":message-type": "event"}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in fields.items()
    )
    payload = json.dumps(data).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame = prelude + struct.pack(">I", crc32(prelude)) + headers + payload
    return frame + struct.pack(">I", crc32(frame))
