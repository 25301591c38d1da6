"""Where each part of a profile comes from, and how a model's answers correct it."""

import json

import pytest

from tests.models.asking import ADD, ask, user
from tests.support.providers import Failure, OpenAIServer, Raw, Reply
from tests.support.providers.compatible import AzureServer, GroqServer, OllamaServer
from threadcrew.models import discovery, hosted
from threadcrew.models.interface import Image, ModelError, PromptMessage, PromptTooLong
from threadcrew.models.profile import Source

LLAMA_CPP = {
    "/v1/models": {"data": [{"id": "a.gguf", "owned_by": "llamacpp", "meta": {"n_params": 2e9}}]},
    "/props": {
        "default_generation_settings": {"n_ctx": 16_384},
        "chat_template_caps": {"supports_tools": True, "supports_tool_calls": False},
        "modalities": {"vision": True},
    },
}
OPENROUTER = {
    "id": "test-model",
    "context_length": 200_000,
    "top_provider": {"max_completion_tokens": 8000},
    "architecture": {"input_modalities": ["text", "image"]},
    "supported_parameters": ["tools"],
    "pricing": {"input_cache_read": "0.0000003"},
}
LITELLM = {
    "model_group": "test-model",
    "max_input_tokens": 64_000.0,
    "supports_vision": True,
    "supports_function_calling": False,
}
PICTURE = PromptMessage(
    role="user", content="Look", images=(Image(sha256="0", data_url="data:image/png;base64,AA"),)
)


@pytest.fixture
def server():
    with OpenAIServer() as server:
        yield server


async def test_an_unknown_model_is_taken_to_be_capable_and_blind(server, connect):
    server.script("Hi")
    model = connect(server)
    profile = await model.prepare(None)
    await ask(model, PICTURE)

    assert (profile.window, profile.takes_actions, profile.is_small) == (128_000, True, False)
    assert set(profile.sources.values()) == {Source.ASSUMED}
    assert "base64" not in server.requests[0].text


@pytest.mark.parametrize(
    ("pages", "expected"),
    [
        (
            {"/v1/models": {"data": [{"id": "test-model", "max_model_len": 4096}]}},
            {"window": 4096, "is_small": True},
        ),
        (
            LLAMA_CPP,
            {"window": 16_384, "calls_tools": False, "sees_images": True, "is_small": True},
        ),
        (
            {"/v1/models": {"data": [{"id": "other", "context_length": 99}, OPENROUTER]}},
            {"window": 200_000, "max_reply": 8000, "calls_tools": True, "sees_images": True}
            | {"reasons": False, "caches": True, "is_small": False},
        ),
        (
            {"/model_group/info": {"data": [LITELLM]}},
            {"window": 64_000, "sees_images": True, "is_small": False},
        ),
    ],
    ids=["vLLM", "llama.cpp", "OpenRouter", "LiteLLM"],
)
async def test_what_a_server_says_of_itself(server, connect, pages, expected):
    server.pages = pages
    profile = await connect(server).prepare(None)
    told = [name for name, source in profile.sources.items() if source is Source.SERVER]
    assert {name: getattr(profile, name) for name in told} == expected
    assert server.requests == []


async def test_settings_come_before_the_server_and_that_before_the_table(server, connect):
    server.pages["/v1/models"] = {"data": [{"id": "gpt-4o", "max_model_len": 50_000}]}
    changes = {"model_context_window": 999, "model_sees_images": False, "model_calls_tools": False}

    told = await connect(server).prepare("openai/gpt-4o")
    ordered = await connect(server, **changes).prepare("openai/gpt-4o")

    assert (told.window, told.sees_images, told.max_reply) == (50_000, True, 16_384)
    assert (ordered.window, ordered.sees_images, ordered.calls_tools) == (999, False, False)


@pytest.mark.parametrize(
    "name",
    [
        "litellm_proxy/claude-sonnet-5-5",
        "openai/anthropic/claude-sonnet-5.5",
        "openrouter/anthropic/claude-sonnet-5.5:nitro",
        "bedrock/converse/us.anthropic.claude-sonnet-5-5",
        "openai/responses/gpt-6.2-sol",
        "openrouter/google/gemini-3.8-flash",
    ],
)
async def test_the_table_is_read_under_a_gateways_prefix(server, connect, name):
    profile = await connect(server, model=name).prepare(None)
    assert profile.window > 900_000 and profile.sees_images and profile.takes_actions


@pytest.mark.parametrize(
    "page",
    [
        [1],
        {"data": "x", "models": 3},
        {"data": [None, {"id": "test-model", "max_model_len": -1, "context_length": "big"}]},
        Raw([b"[" * 100_000]),
        Raw([b"<html>"]),
        Raw([b"{"], end="cut"),
        Raw([b"{"], end="stall"),
        Raw([b" " * 2**16, json.dumps({"data": [OPENROUTER]}).encode()]),
        Failure(307, headers={"Location": "/moved"}),
        Failure(401),
    ],
)
async def test_a_senseless_answer_about_itself_fails_nothing(server, connect, monkeypatch, page):
    monkeypatch.setattr(discovery, "ANSWER_SECONDS", 0.1)
    monkeypatch.setattr(discovery, "MAX_ANSWER_BYTES", 2**16)
    server.pages = dict.fromkeys(["/v1/models", "/api/ps", "/model_group/info"], page)
    server.script("Hi")
    model = connect(server)

    assert (await ask(model)).text == "Hi"
    assert (await model.prepare(None)).window == 128_000
    assert "/moved" not in server.looked_up


async def test_a_server_is_asked_again_only_if_it_was_not_ready(server, connect, monkeypatch):
    monkeypatch.setattr(hosted, "ASK_AGAIN_SECONDS", 0)
    server.pages["/v1/models"] = Failure(503, "Loading model")
    model = connect(server)
    await model.prepare(None)
    server.pages = LLAMA_CPP

    assert [(await model.prepare(None)).window for _ in range(2)] == [16_384, 16_384]
    assert server.looked_up == ["/v1/models", "/v1/models", "/props"]


@pytest.mark.parametrize(
    ("refusal", "window"),
    [
        ("This model's maximum context length is 16000 tokens. However, you asked", 16_000),
        ("request (9000 tokens) exceeds the available context size (4096 tokens)", 4096),
        ("prompt is too long: 210000 tokens > 100000 maximum", 100_000),
        ("The input token count (9) exceeds the maximum number of tokens allowed (32767).", 32_767),
        ("Please reduce the length. Current length is 9000 while limit is 8000", 8000),
        ("The context length is exceeded.", 8192),
    ],
)
async def test_too_long_corrects_the_window(server, connect, refusal, window):
    server.script(Failure(400, refusal), "Hi")
    model = connect(server)

    await ask(model, max_tokens=32_000)

    profile = await model.prepare(None)
    assert (profile.window, profile.sources["window"]) == (window, Source.ANSWERS)
    assert server.requests[1].body["max_tokens"] == window // 4


async def test_a_refused_reply_limit_is_lowered_and_not_dropped(server, connect, caplog):
    refusal = "max_tokens is too large: 9000. This model supports at most 4096 completion tokens."
    server.script(Failure(400, refusal), "Hi")
    await ask(connect(server), max_tokens=9000)
    assert server.requests[1].body["max_tokens"] == 4096
    assert caplog.messages == [
        "From now on, openai/test-model is asked for replies of at most 4,096 tokens. "
        f'It said: "{refusal}"'
    ]


@pytest.mark.parametrize(
    "refusal",
    [
        Failure(400, "registry.ollama.ai/library/gemma3:latest does not support tools"),
        Failure(404, "No endpoints found that support tool use. To learn more, see the docs."),
        Failure(500, "tools param requires --jinja flag"),
        Failure(400, "Unrecognized request argument supplied: tools"),
        Failure(400, "Function calling is not enabled for models/gemma-3-27b-it"),
    ],
    ids=["Ollama", "OpenRouter", "llama.cpp", "OpenAI", "Gemini"],
)
async def test_refused_tools_are_described_in_the_prompt(openai, connect, refusal):
    openai.script(refusal, 'Adding.\n<tool_call>{"name": "add", "arguments": {"a": 1}}</tool_call>')

    completion = await ask(connect(openai), tools=(ADD,))

    assert "tools" not in openai.requests[1].body and ADD.description in openai.requests[1].text
    assert completion.text == "Adding."
    assert [(call.name, call.arguments) for call in completion.tool_calls] == [("add", '{"a": 1}')]


@pytest.mark.parametrize(
    "refusal",
    [
        "Invalid schema for function 'add': 'oneOf' is not permitted.",
        "Unsupported keyword in the schema of tool 'add'.",
        "Unknown parameter: 'tools[0].function.colour'.",
    ],
)
async def test_one_bad_tool_does_not_take_tools_from_a_model(server, connect, refusal):
    server.script(*[Failure(400, refusal), "Hi"] * 3)
    model = connect(server)
    for _ in range(3):
        await ask(model, tools=(ADD,))
    assert with_tools(server) == [True, False] * 3
    assert (await model.prepare(None)).calls_tools


def with_tools(server):
    return ["tools" in request.body for request in server.requests]


async def test_a_refusal_that_stays_without_tools_is_reported(server, connect):
    server.script(Failure(400, "No."), Failure(400, "No."))
    model = connect(server)
    with pytest.raises(ModelError, match="refused the request"):
        await ask(model, tools=(ADD,))
    assert with_tools(server) == [True, False]
    assert (await model.prepare(None)).calls_tools


@pytest.mark.parametrize(
    ("failure", "settings", "requests"),
    [
        (Failure(400, "No."), {"model_calls_tools": True}, 1),
        (Failure(400, "The prompt set off our content management policy."), {}, 1),
        (Failure(405, "Method Not Allowed"), {}, 1),
        (Failure(503), {}, 4),
        (Failure(500), {"model_retries": 1}, 2),
    ],
)
async def test_when_tools_are_not_suspected(server, connect, failure, settings, requests):
    server.script(*[failure] * requests)
    with pytest.raises(ModelError):
        await ask(connect(server, **settings), tools=(ADD,))
    assert with_tools(server) == [True] * requests


async def test_outages_that_end_as_tools_are_left_out_do_not_take_them(server, connect):
    outage = [Failure(500), Failure(500), "Back."]
    server.script(*outage, "Fine.", *outage)
    model = connect(server)
    for _ in range(3):
        await ask(model, tools=(ADD,))
    assert with_tools(server) == [True, True, False, True, True, True, False]
    assert (await model.prepare(None)).calls_tools


async def test_a_model_that_has_called_a_tool_may_show_a_call(server, connect):
    example = '{"name": "add", "arguments": {}}'
    server.script(Reply(calls=[("add", {})]), example)
    model = connect(server)
    await ask(model, tools=(ADD,))
    completion = await ask(model, tools=(ADD,))
    assert (completion.text, completion.tool_calls) == (example, ())


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        ('<|tool_call|>[{"name": "add", "arguments": {}}, {"arguments": {}, "name": "add"}]', 2),
        ('[TOOL_CALLS][{"name": "add", "arguments": "{}"}]', 1),
        ('Now:\n```json\n{"name": "add", "parameters": {}}\n```', 1),
        ('<tool_call>{"name": "add", "arguments": {}}</tool_call> is how you would do it.', 0),
        ('<think><tool_call>{"name": "add", "arguments": {}}</tool_call></think>', 0),
        ('{"name": "remove", "arguments": {}}', 0),
        ('{"name": "add"}', 0),
        ('{"name": ["add"], "arguments": {}}', 0),
        ('{"name": "add", "arguments": {', 0),
    ],
)
async def test_which_text_is_a_call(server, connect, text, calls):
    server.script(text)
    completion = await ask(connect(server, model_calls_tools=False), tools=(ADD,))
    assert len(completion.tool_calls) == calls
    assert calls or completion.text == text


async def test_refused_pictures_are_left_out(server, connect):
    server.script(Failure(500, "image input is not supported - hint: provide the mmproj"), "Hi")
    await ask(connect(server, model_sees_images=True), PICTURE)
    assert ["base64" in request.text for request in server.requests] == [True, False]


@pytest.mark.parametrize("name", ["ollama/qwen3", "openai/qwen3"])
async def test_ollamas_own_window_counts_whatever_the_settings_say(connect, name):
    with OllamaServer(window=32_768) as server:
        profile = await connect(server, model=name, model_context_window=10**5).prepare(None)
    assert (profile.window, profile.takes_actions, profile.reasons) == (32_768, True, True)


async def test_ollama_is_not_sent_what_it_would_cut(connect):
    figures = "1234567,8901234\n" * 400  # Few bytes for so many tokens.
    with OllamaServer() as server, pytest.raises(PromptTooLong, match="OLLAMA_CONTEXT_LENGTH"):
        await ask(connect(server), user(figures))
    assert server.requests == []


async def test_a_cut_is_noticed_after_ollama_restarts_with_less(connect):
    earlier = user("word " * 6000), PromptMessage(role="assistant", content="Yes.")
    with OllamaServer("Unfounded.", window=32_768) as server:
        model = connect(server)
        await model.prepare(None)
        server.window = 4096
        with pytest.raises(PromptTooLong):
            await ask(model, *earlier, user("And?"))
    assert server.cuts and (await model.prepare(None)).window < 32_768


async def test_a_count_that_leaves_out_what_was_cached_is_not_a_cut(server, connect):
    system = PromptMessage(role="system", content="rule " * 300)
    server.script(Reply("Yes.", usage=(40, 2)))
    model = connect(server, model="ollama/qwen3")

    assert (await ask(model, system, user("word " * 1500))).text == "Yes."
    assert (await model.prepare(None)).window == 4096


async def test_a_server_with_one_page_for_every_path_is_not_taken_for_ollama(server, connect):
    server.pages = {path: {"data": [], "models": []} for path in ("/v1/models", "/api/ps")}
    server.script("Hi")
    assert (await ask(connect(server))).text == "Hi"
    assert len(server.requests) == 1


async def test_groqs_tokens_a_minute_become_the_window(connect):
    with GroqServer("Hi", "Again") as server:
        model = connect(server)
        assert (await ask(model, max_tokens=16_384)).text == "Hi"
        with pytest.raises(PromptTooLong, match="8,000 tokens a minute"):
            await ask(model, user("word " * 9000))
    assert (await model.prepare(None)).window == 8000


async def test_a_reply_that_ran_out_while_thinking_keeps_the_limit(openai, connect):
    said = "Could not finish the message because max_tokens or model output limit was reached."
    openai.script(Failure(400, said), "Hi")
    model = connect(openai)

    cut = await ask(model, max_tokens=50)
    await ask(model, max_tokens=50)

    assert (cut.text, cut.truncated) == ("", True)
    assert openai.requests[1].body["max_tokens"] == 50


@pytest.mark.parametrize("path", ["", "/v1", "/openai/v1"])
async def test_azure_takes_any_form_of_its_address_and_opens_twice(connect, path):
    with AzureServer("One", "Two") as server:
        for expected in ("One", "Two"):
            model = connect(server, model_api_base=server.base_url.removesuffix("/v1") + path)
            assert (await ask(model)).text == expected
            await model.close()
