"""The test servers refuse what they claim to, so that passing them means something."""

import httpx2
import pytest

from tests.support.providers import AnthropicServer, GeminiServer, OpenAIServer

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
PATHS = {
    OpenAIServer: "/chat/completions",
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
            provider.base_url + PATHS[server],
            json={"stream": True, "max_tokens": 9, **body},
            headers=headers,
            trust_env=False,
        )
    assert response.status_code == 400
    assert refusal in response.json()["error"]["message"]
