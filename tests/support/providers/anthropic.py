"""Anthropic's Messages API."""

import re

from tests.support.providers.claude import Block, Claude, parts_of
from tests.support.providers.server import Failure, ProviderServer, halves, pieces, require, sse

NAME = re.compile(r"[a-zA-Z0-9_-]{1,128}")
CALL_ID = re.compile(r"[a-zA-Z0-9_-]+")
RETIRED = ("claude-sonnet-4-5", "claude-sonnet-4-5-20250929")
STOP_REASONS = {"length": "max_tokens", "filtered": "refusal"}
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


class AnthropicServer(ProviderServer):
    model = "anthropic/claude-sonnet-5-5"
    path = "/v1/messages"

    def __init__(self, *steps, **options):
        super().__init__(*steps, **options)
        self.claude = Claude()

    def answer(self, request):
        if request.body.get("model") in RETIRED:
            return Failure(404, f"model: {request.body['model']}")
        return super().answer(request)

    def check_key(self, headers):
        return None if headers.get("x-api-key") == self.key else Failure(401, "invalid x-api-key")

    def check(self, body):
        require(body.get("stream"), "This server only streams.")
        require("max_tokens" in body, "max_tokens: Field required")
        require(0 <= body.get("temperature", 0) <= 1, "temperature: range: 0..1")
        for tool in body.get("tools", []):
            schema = tool["input_schema"]
            require(NAME.fullmatch(tool["name"]), "tools.name: String should match pattern")
            require(schema.get("type") == "object", "input_schema.type: should be 'object'")
            require(
                not {"oneOf", "allOf", "anyOf"} & schema.keys(),
                "input_schema does not support oneOf, allOf, or anyOf at the top level",
            )
        messages = body["messages"]
        require(len(messages) % 2, "The conversation must end with a user message.")
        called = []
        for index, message in enumerate(messages):
            require(message["role"] == ("user", "assistant")[index % 2], "roles must alternate")
            called = self._check_blocks(message["content"], called)
            require(not called or body.get("tools"), "`tool_use` blocks must define `tools`.")
        self.claude.check(self.blocks(body))
        if body.get("thinking", {}).get("type") == "enabled":
            self._check_thinking_on_a_budget(body)

    def blocks(self, body):
        rows = [("tool", body.get("tools")), ("system", body.get("system"))]
        rows += [(message["role"], message["content"]) for message in body["messages"]]
        return [Block.of(role, part) for role, parts in rows for part in parts_of(parts)]

    def _check_thinking_on_a_budget(self, body):
        require(
            body["max_tokens"] > body["thinking"]["budget_tokens"],
            "`max_tokens` must be greater than `thinking.budget_tokens`.",
        )
        require(body.get("temperature", 1) == 1, "`temperature` may only be 1 with thinking.")
        kinds = [[part["type"] for part in parts_of(m["content"])] for m in body["messages"]]
        asked = max(at for at in range(0, len(kinds), 2) if "tool_result" not in kinds[at])
        require(
            asked == len(kinds) - 1 or "thinking" in kinds[asked + 1][0],
            "Expected `thinking` or `redacted_thinking`, but found `tool_use`.",
        )

    def _check_blocks(self, content, called):
        """Returns the IDs of the calls that the next message must answer."""
        blocks = parts_of(content)
        require(blocks, "all messages must have non-empty content")
        for block in blocks:
            require(block["type"] != "text" or block["text"].strip(), "text blocks must have text")
            require(
                all("cache_control" not in part for part in parts_of(block.get("content"))),
                "cache_control may not be specified within `tool_result.content`.",
            )
        answered = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        require(sorted(answered) == sorted(called), "each `tool_use` needs its `tool_result` next")
        leading = {block["type"] for block in blocks[: len(answered)]}
        require(leading <= {"tool_result"}, "`tool_result` blocks must come first")
        calls = [block for block in blocks if block["type"] == "tool_use"]
        for call in calls:
            require(CALL_ID.fullmatch(call["id"]), "tool_use.id: String should match pattern")
            require(isinstance(call["input"], dict), "tool_use.input: should be a dictionary")
        require(len({call["id"] for call in calls}) == len(calls), "`tool_use` ids must be unique")
        return [call["id"] for call in calls]

    def events(self, reply, request):
        def event(kind, **data):
            return sse({"type": kind, **data}, kind)

        blocks = self.blocks(request.body)
        read, written, fresh, completion_tokens = (
            (*self.claude.bill(blocks), 100)
            if reply.usage == "counted"
            else (0, 0, *(reply.usage or (0, 0)))
        )
        message = {"id": "msg_1", "type": "message", "role": "assistant", "content": []}
        usage = {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
        usage |= {"input_tokens": fresh, "output_tokens": min(completion_tokens, 1)}
        yield event(
            "message_start", message={**message, "model": request.body["model"], "usage": usage}
        )
        yield event("ping")
        for index, (block, kind, key, parts) in enumerate(self._blocks(reply)):
            yield event("content_block_start", index=index, content_block=block)
            for part in parts:
                yield event("content_block_delta", index=index, delta={"type": kind, key: part})
            if block["type"] == "thinking":
                self.issued.append(self.claude.sign(blocks, reply.reasoning))
                delta = {"type": "signature_delta", "signature": self.issued[-1]}
                yield event("content_block_delta", index=index, delta=delta)
            yield event("content_block_stop", index=index)
        if reply.finishes:
            reason = STOP_REASONS.get(reply.end, "tool_use" if reply.calls else "end_turn")
            usage = {**usage, "output_tokens": completion_tokens}
            yield event("message_delta", delta={"stop_reason": reason}, usage=usage)
            yield event("message_stop")

    def _blocks(self, reply):
        if reply.reasoning:
            block = {"type": "thinking", "thinking": "", "signature": ""}
            yield block, "thinking_delta", "thinking", pieces(reply.reasoning)
        if reply.text:
            yield {"type": "text", "text": ""}, "text_delta", "text", pieces(reply.text)
        for index, (name, arguments) in enumerate(reply.calls):
            call_id = f"toolu_{len(self.requests)}_{index}"
            block = {"type": "tool_use", "id": call_id, "name": name, "input": {}}
            yield block, "input_json_delta", "partial_json", halves(arguments)

    def error_body(self, failure):
        kind = ERROR_TYPES.get(failure.status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": failure.message}}
