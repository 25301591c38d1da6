"""The test servers refuse what they claim to, so that passing them means something."""

import httpx2
import pytest

from tests.support.providers import AnthropicServer, GeminiServer, OpenAIServer
from tests.support.providers.claude import Block, Claude
from tests.support.providers.gateways import (
    DeepSeekServer,
    GeminiAtItsOpenAIAddress,
    GeminiAtOpenRouter,
    MistralServer,
)
from tests.support.providers.responses import ResponsesServer

USER = {"role": "user", "content": "Hi"}
ASSISTANT = {"role": "assistant", "content": "Hello"}
SYSTEM = {"role": "system", "content": "Be brief."}
OPENAI_CALL = {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "add"}}]}
TOOL_USE = {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "input": {}}]}
TOOL_RESULT = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1"}]}
TOOLS = [{"name": "add", "input_schema": {"type": "object"}}]
ASKS = {"role": "user", "parts": [{"text": "Hi"}]}
ANSWERS = {"role": "model", "parts": [{"text": "Hello"}]}
CALLS = {"role": "model", "parts": [{"functionCall": {"name": "add"}}]}
LOOP = [USER, OPENAI_CALL, {"role": "tool", "tool_call_id": "1", "content": "3"}]
FUNCTIONS = [{"function": {"name": "add", "parameters": {"type": "object"}}}]
THINKS = {"role": "assistant", "content": [{"type": "thinking", "thinking": "", "signature": "x"}]}
MARKED = {"role": "user", "content": [{"type": "text", "text": "Hi", "cache_control": {}}] * 5}
BUDGET = {"thinking": {"type": "enabled", "budget_tokens": 1}, "tools": TOOLS}
PATHS = {
    ResponsesServer: "/responses",
    AnthropicServer: "/messages",
    GeminiServer: "/models/m:streamGenerateContent?alt=sse",
}


def declaring(**function):
    return {"contents": [ASKS], "tools": [{"functionDeclarations": [function]}]}


@pytest.mark.parametrize(
    ("server", "body", "refusal"),
    [
        (OpenAIServer, {"messages": [USER, USER]}, "alternate"),
        (OpenAIServer, {"messages": [USER, ASSISTANT]}, "last turn"),
        (OpenAIServer, {"messages": [USER, SYSTEM, USER]}, "system"),
        (OpenAIServer, {"messages": [{**USER, "content": ""}]}, "empty"),
        (OpenAIServer, {"messages": [USER, OPENAI_CALL, USER]}, "followed by tool"),
        (OpenAIServer, {"messages": [USER, {**USER, "role": "tool"}]}, "preceding"),
        (AnthropicServer, {"messages": [SYSTEM, ASSISTANT, USER]}, "alternate"),
        (AnthropicServer, {"messages": [USER, ASSISTANT]}, "end with a user"),
        (AnthropicServer, {"messages": [{**USER, "content": " "}]}, "must have text"),
        (AnthropicServer, {"messages": [USER, TOOL_USE, TOOL_RESULT]}, "define `tools`"),
        (AnthropicServer, {"messages": [USER, TOOL_USE, USER], "tools": TOOLS}, "tool_result"),
        (AnthropicServer, {"messages": [USER, THINKS, USER]}, "different conversation"),
        (AnthropicServer, {"messages": [USER, TOOL_USE, TOOL_RESULT], **BUDGET}, "Expected `think"),
        (AnthropicServer, {"messages": [MARKED]}, "maximum of 4"),
        (DeepSeekServer, {"messages": LOOP, "tools": FUNCTIONS}, "must be passed back"),
        (GeminiAtItsOpenAIAddress, {"messages": LOOP}, "thought_signature"),
        (GeminiAtOpenRouter, {"messages": LOOP}, "thought_signature"),
        (MistralServer, {"messages": [*LOOP, USER]}, "after role 'tool'"),
        (ResponsesServer, {"tools": [{"strict": None}]}, "strict"),
        (GeminiServer, {"contents": [ASKS, ASKS]}, "alternate"),
        (GeminiServer, {"contents": [ASKS, ANSWERS]}, "end with a user"),
        (GeminiServer, {"contents": [ASKS, CALLS, ASKS]}, "must match"),
        (GeminiServer, declaring(name="1st"), "function name"),
        (GeminiServer, declaring(name="a", parameters={"items": {"$ref": "#"}}), "$ref"),
    ],
)
def test_a_broken_rule_is_refused(server, body, refusal):
    key = server.key
    headers = {"Authorization": f"Bearer {key}", "x-api-key": key, "x-goog-api-key": key}
    with server("Never sent.") as provider:
        response = httpx2.post(
            provider.base_url + PATHS.get(server, "/chat/completions"),
            json={"stream": True, "max_tokens": 9, **body},
            headers=headers,
            trust_env=False,
        )
    assert response.status_code == 400
    assert refusal in response.json()["error"]["message"]


@pytest.mark.parametrize(
    ("size", "is_marked", "added", "is_read"),
    [(5000, True, 19, True), (5000, True, 20, False), (5000, False, 1, False), (9, True, 1, False)],
    ids=["near", "too far back", "no mark", "too short"],
)
def test_claudes_cache_keeps_to_its_rules(size, is_marked, added, is_read):
    claude, first = Claude(), "x" * size
    claude.bill([Block(first, is_marked)])
    read, _, _ = claude.bill([Block(first), *[Block("y")] * (added - 1), Block("z", True)])
    assert bool(read) == is_read
