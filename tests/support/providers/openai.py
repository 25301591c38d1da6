"""OpenAI's Chat Completions, with the role rules of the strictest compatible servers."""

import re

from tests.support.providers.server import Failure, ProviderServer, halves, pieces, require, sse

NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
FINISH_REASONS = {"length": "length", "filtered": "content_filter"}


class OpenAIServer(ProviderServer):
    model = "openai/test-model"
    path = "/v1/chat/completions"

    def check_key(self, headers):
        key = headers.get("authorization", "").removeprefix("Bearer ")
        if key != self.key:
            return Failure(401, f"Incorrect API key provided: {key}.", "invalid_api_key")
        return None

    def check(self, body):
        require(body.get("stream"), "This server only streams.")
        require(body.get("tools") != [], "Invalid 'tools': empty array.")
        for tool in body.get("tools", []):
            function = tool["function"]
            require(NAME.fullmatch(function["name"]), "Invalid 'tools[].function.name'.")
            require(function["parameters"].get("type") == "object", "Schema must be an object.")
        messages = body["messages"]
        turns = messages[1:] if messages and messages[0]["role"] == "system" else messages
        require(turns and turns[0]["role"] == "user", "The first turn must be the user's.")
        require(turns[-1]["role"] in ("user", "tool"), "The last turn must be the user's.")
        for message in messages:
            require(message.get("content") or message.get("tool_calls"), "Content is empty.")
            require(
                message["role"] == "user" or "image_url" not in str(message.get("content")),
                "Image URLs are only allowed for messages with role 'user'.",
            )
            require(NAME.fullmatch(message.get("name", "x")), "Invalid 'messages[].name'.")
        self._check_order(turns)

    def _check_order(self, turns):
        unanswered, previous = set(), None
        for message in turns:
            role = message["role"]
            require(role != "system", "A system message must come first, and only once.")
            if role == "tool":
                require(
                    message.get("tool_call_id") in unanswered,
                    "Messages with role 'tool' must be a response to a preceding 'tool_calls'.",
                )
                unanswered.remove(message["tool_call_id"])
            else:
                require(not unanswered, "'tool_calls' must be followed by tool messages.")
                require(role != previous, "Conversation roles must alternate.")
                for call in message.get("tool_calls") or []:
                    require(len(call["id"]) <= 40, "Invalid 'tool_calls[].id': string too long.")
                    require(NAME.fullmatch(call["function"]["name"]), "Invalid 'function.name'.")
                    unanswered.add(call["id"])
            previous = role
        require(not unanswered, "'tool_calls' must be followed by tool messages.")

    def events(self, reply, request):
        thinking, usage = self.thinking(reply, request), self.usage(reply, request)
        return chat_events(
            reply, request, len(self.requests), thinking, usage, self.on_first_call()
        )

    def thinking(self, reply, request):
        return [{"reasoning_content": piece} for piece in pieces(reply.reasoning)]

    def usage(self, reply, request):
        return _usage(reply)

    def on_first_call(self):
        return {}

    def error_body(self, failure):
        kind = "invalid_request_error" if failure.status in (400, 401, 404) else failure.code
        return {"error": {"message": failure.message, "type": kind, "code": failure.code}}


class OpenAIThroughLitellm(OpenAIServer):
    """The same server, with settings that keep a client off the direct path."""

    @property
    def settings(self):
        return {**super().settings, "model_force_litellm": "true"}


def _usage(reply):
    names = ("prompt_tokens", "completion_tokens", "total_tokens")
    return reply.usage and dict(zip(names, (*reply.usage, sum(reply.usage)), strict=True))


def chat_events(reply, request, number, thinking=(), usage=None, on_first_call=None):
    """The number of the request keeps the IDs of its tool calls apart from others'."""
    head = {
        "id": "chatcmpl-1",
        "object": "chat.completion.chunk",
        "created": 1,
        "model": request.body["model"],
    }

    def chunk(finish_reason=None, **delta):
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return sse({**head, "choices": [choice]})

    yield chunk(role="assistant", content="")
    yield from (chunk(**delta) for delta in thinking)
    yield from (chunk(content=piece) for piece in pieces(reply.text))
    for index, (name, arguments) in enumerate(reply.calls):
        call = {"index": index, "id": f"call_{number}_{index}", "type": "function"}
        call |= on_first_call if on_first_call and not index else {}
        yield chunk(tool_calls=[{**call, "function": {"name": name, "arguments": ""}}])
        for half in halves(arguments):
            yield chunk(tool_calls=[{"index": index, "function": {"arguments": half}}])
    if not reply.finishes:
        return
    yield chunk(FINISH_REASONS.get(reply.end, "tool_calls" if reply.calls else "stop"))
    if reply.usage and request.body.get("stream_options", {}).get("include_usage"):
        yield sse({**head, "choices": [], "usage": usage or _usage(reply)})
    yield "data: [DONE]\n\n"
