"""Providers that speak Chat Completions with rules of their own."""

from tests.support.providers.claude import Block, Claude, parts_of
from tests.support.providers.gemini import NO_SIGNATURE, THOUGHT_SIGNATURE
from tests.support.providers.openai import OpenAIServer
from tests.support.providers.server import pieces, require


def _replies(body):
    return [message for message in body["messages"] if message["role"] == "assistant"]


class DeepSeekServer(OpenAIServer):
    model = "deepseek/deepseek-v4-flash"

    def check(self, body):
        super().check(body)
        require(
            not body.get("tools") or all("reasoning_content" in each for each in _replies(body)),
            "The `reasoning_content` in the thinking mode must be passed back to the API.",
        )

    def thinking(self, reply, request):
        self.issued += [reply.reasoning] if reply.reasoning else []
        return super().thinking(reply, request)


class DeepSeekDirect(DeepSeekServer):
    model = "openai/deepseek-v4-flash"


class MistralServer(OpenAIServer):
    model = "hosted_vllm/mistral-medium"

    def check(self, body):
        super().check(body)
        roles = " ".join(message["role"] for message in body["messages"])
        require("tool user" not in roles, "Unexpected role 'user' after role 'tool'")
        require(not any("reasoning_content" in each for each in _replies(body)), "Extra inputs")

    def thinking(self, reply, request):
        for piece in pieces(reply.reasoning):
            yield {"content": [{"type": "thinking", "thinking": parts_of(piece)}]}


class GeminiAtItsOpenAIAddress(OpenAIServer):
    model = "openai/gemini-3.8-flash"

    def check(self, body):
        super().check(body)
        for reply in filter(lambda each: "tool_calls" in each, _replies(body)):
            require(
                self._signature_in(reply) in (THOUGHT_SIGNATURE, NO_SIGNATURE),
                "Function call is missing a thought_signature in functionCall parts.",
            )

    def _signature_in(self, reply):
        extra = reply["tool_calls"][0].get("extra_content", {})
        return extra.get("google", {}).get("thought_signature")

    def thinking(self, reply, request):
        self.issued += [THOUGHT_SIGNATURE] if reply.calls else []
        return []

    def on_first_call(self):
        return {"extra_content": {"google": {"thought_signature": THOUGHT_SIGNATURE}}}


class GeminiAtOpenRouter(GeminiAtItsOpenAIAddress):
    model = "openrouter/google/gemini-3.8-flash"

    def _signature_in(self, reply):
        by_call = {each.get("id"): each.get("data") for each in reply.get("reasoning_details", [])}
        return by_call.get(reply["tool_calls"][0]["id"])

    def thinking(self, reply, request):
        super().thinking(reply, request)
        detail = {"type": "reasoning.encrypted", "format": "google-gemini-v1", "index": 0}
        signed = {**detail, "id": f"call_{len(self.requests)}_0", "data": THOUGHT_SIGNATURE}
        return [{"reasoning_details": [signed]}] if reply.calls else []

    def on_first_call(self):
        return {}


class ClaudeBehindAProxy(OpenAIServer):
    """As a LiteLLM proxy passes it on."""

    model = "litellm_proxy/claude-sonnet-5-5"

    def __init__(self, *steps, **options):
        super().__init__(*steps, **options)
        self.claude = Claude()

    def check(self, body):
        super().check(body)
        self.claude.check(self.blocks(body))

    def blocks(self, body):
        blocks = [Block.of("tool", tool) for tool in body.get("tools", [])]
        for message in body["messages"]:
            parts = [*self._thinking_in(message), *parts_of(message.get("content"))]
            blocks += [Block.of(message["role"], p) for p in parts + message.get("tool_calls", [])]
            if self._takes_a_mark_on(message):
                blocks[-1] = Block(blocks[-1].content, is_marked=True)
        return blocks

    def _takes_a_mark_on(self, message):
        return "cache_control" in message

    def _thinking_in(self, message):
        return message.get("thinking_blocks", [])

    def thinking(self, reply, request):
        if reply.reasoning:
            self.issued.append(self.claude.sign(self.blocks(request.body), reply.reasoning))
            yield from (self._delta(piece, "") for piece in pieces(reply.reasoning))
            yield self._delta("", self.issued[-1])

    def _delta(self, text, signature):
        block = {"type": "thinking", "thinking": text, "signature": signature}
        return {"reasoning_content": text, "thinking_blocks": [block]}

    def usage(self, reply, request):
        if reply.usage != "counted":
            return super().usage(reply, request)
        read, written, rest = self.claude.bill(self.blocks(request.body))
        details = {"cached_tokens": read, "cache_write_tokens": written}
        counts = {"prompt_tokens": read + written + rest, "completion_tokens": 100}
        return {**counts, "total_tokens": sum(counts.values()), "prompt_tokens_details": details}


class ClaudeAtOpenRouter(ClaudeBehindAProxy):
    model = "openrouter/anthropic/claude-sonnet-5-5"

    def _takes_a_mark_on(self, message):
        return False  # It reads marks only on the parts of a content.

    def _thinking_in(self, message):
        return [
            {"type": "thinking", "thinking": each["text"], "signature": each.get("signature")}
            for each in message.get("reasoning_details", [])
        ]

    def _delta(self, text, signature):
        detail = {"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0}
        detail |= {"signature": signature} if signature else {"text": text}
        return {"reasoning": text, "reasoning_details": [detail]}

    def usage(self, reply, request):
        usage = super().usage(reply, request)
        if reply.usage == "counted":
            read, written, rest = self.claude.bills[-1]
            usage["cost"] = (read * 0.1 + written * 2.5 + rest * 2 + 100 * 10) / 10**6
        return usage
