"""Whole replies, on the direct path and through litellm's real code for each provider."""

import asyncio
import json
import os
import subprocess
import sys

import pytest

from tests.models.asking import ADD, VERDICT, ask, user
from tests.support.providers import AnthropicServer, Failure, GeminiServer, OpenAIServer, Reply
from threadcrew.models import reply
from threadcrew.models.interface import Image, PromptMessage, ToolCall, Usage
from threadcrew.tools.interface import tool


def answered(completion, *results):
    calls = completion.tool_calls
    yield PromptMessage(role="assistant", content=completion.text, tool_calls=calls)
    for call, result in zip(calls, results, strict=True):
        yield PromptMessage(role="tool", content=result, tool_call_id=call.id)


async def test_text_arrives_as_it_grows_and_reasoning_is_kept_apart(provider, connect):
    provider.script(Reply("One two thrée", reasoning="Count up."))
    seen = []
    system = PromptMessage(role="system", content="Be brief.")

    completion = await ask(connect(provider), system, user("Count"), on_text=seen.append)

    assert seen == ["One", "One two", "One two thrée"]
    assert (completion.text, completion.reasoning) == ("One two thrée", "Count up.")
    assert (completion.usage.prompt_tokens, completion.usage.completion_tokens) == (11, 7)
    assert completion.model == provider.model
    assert not completion.truncated
    assert "Be brief." in provider.requests[0].text


async def test_tool_calls_and_their_results_make_the_round_trip(provider, connect):
    calls = [("add", {"a": 1, "b": 2}), ("add", {"a": 3, "b": 4})]
    provider.script(Reply(calls=calls), "Three and seven.")
    model = connect(provider)

    first = await ask(model, user("Add"), tools=(ADD,))
    second = await ask(model, user("Add"), *answered(first, "it is three", ""), tools=(ADD,))

    assert [(call.name, json.loads(call.arguments)) for call in first.tool_calls] == calls
    assert second.text == "Three and seven."
    assert "it is three" in provider.requests[1].text
    assert provider.refusals == []


async def test_a_history_of_calls_moves_between_providers_and_needs_no_tools(provider, connect):
    with GeminiServer(Reply(calls=[("add", {"a": 1, "b": 2})])) as gemini:
        first = await ask(connect(gemini), tools=(ADD,))
    provider.script("Three.")

    second = await ask(connect(provider), user("Add"), *answered(first, "3"))

    assert second.text == "Three."


async def test_a_malformed_call_does_not_spoil_the_history(provider, connect):
    call = ToolCall(id="call_1", name="add numbers!", arguments='{"a": 1,')
    provider.script("Sorry.")

    completion = await ask(
        connect(provider),
        user("Add"),
        PromptMessage(role="assistant", content="", tool_calls=(call,)),
        PromptMessage(role="tool", content="No such tool.", tool_call_id="call_1"),
        tools=(ADD,),
    )

    assert completion.text == "Sorry."


async def test_malformed_arguments_are_handed_over_as_written(openai, connect):
    openai.script(Reply(calls=[("add", '{"a": 1,')]))
    completion = await ask(connect(openai), tools=(ADD,))
    assert completion.tool_calls[0].arguments == '{"a": 1,'


async def test_the_schema_of_a_richly_typed_function_is_accepted_and_left_alone(provider, connect):
    def search(filters: list[Usage], page: int | None = None, tags: dict[str, int] | None = None):
        """Search."""

    spec = tool(search).spec
    before = spec.model_dump_json()
    provider.script("Found.")

    assert (await ask(connect(provider), tools=(spec,))).text == "Found."
    assert spec.model_dump_json() == before


@pytest.mark.parametrize("tools", [(), (ADD,)], ids=["alone", "beside tools"])
async def test_an_output_schema_reaches_the_model(provider, connect, tools):
    provider.script('{"verdict": "pass"}')

    completion = await ask(connect(provider), output_schema=VERDICT, tools=tools)

    assert json.loads(completion.text) == {"verdict": "pass"}
    shown_and_enforced = 1 if tools else 2
    assert provider.requests[0].text.count("fail") == shown_and_enforced


async def test_a_reply_cut_at_the_token_limit_says_so_and_drops_its_half_call(provider, connect):
    provider.script(Reply("Let me", calls=[("add", {"a": 1})], end="length"))
    completion = await ask(connect(provider), tools=(ADD,))
    assert (completion.text, completion.truncated, completion.tool_calls) == ("Let me", True, ())


async def test_an_endless_reply_is_cut_at_the_size_limit(openai, connect):
    words = (f"{number}{'x' * 9999} " for number in range(60))
    openai.script(Reply("".join(words), end="stall"))

    completion = await ask(connect(openai))

    assert completion.truncated
    assert len(completion.text) == reply.MAX_REPLY_CHARACTERS
    assert completion.usage.completion_tokens > 100_000
    assert await asyncio.to_thread(openai.hung_up.wait, 10)


@pytest.mark.parametrize("usage", [None, (0, 0)])
async def test_usage_is_estimated_when_the_provider_gives_none(provider, connect, usage):
    provider.script(Reply("some different words " * 20, usage=usage))
    completion = await ask(connect(provider), user("a long question " * 100))
    assert 200 < completion.usage.prompt_tokens < 700
    assert 40 < completion.usage.completion_tokens < 200


async def test_cost_comes_from_the_price_table_and_is_none_without_a_price(openai, connect):
    openai.script(Reply("Hi", usage=(1000, 100)), "Hi")
    model = connect(openai)

    assert (await ask(model, model="openai/gpt-4o")).usage.usd == pytest.approx(0.0035)
    assert (await ask(model)).usage.usd is None


async def test_max_tokens_is_lowered_to_the_models_limit(openai, connect):
    openai.script("Hi")
    await ask(connect(openai), model="openai/gpt-4o", max_tokens=10**6, temperature=0)
    assert openai.requests[0].body["max_tokens"] == 16_384
    assert openai.requests[0].body["temperature"] == 0


@pytest.mark.parametrize(
    ("parameter", "refusal"),
    [
        ("temperature", "Unsupported value: 'temperature' does not support 0.2 with this model."),
        ("max_tokens", "'max_tokens' is not supported. Use 'max_completion_tokens' instead."),
        ("response_format", "This response_format type is unavailable now"),
        ("stream_options", "Unrecognized request argument supplied: stream_options"),
    ],
)
async def test_a_refused_parameter_is_left_out_from_then_on(openai, connect, parameter, refusal):
    openai.script(Failure(400, refusal), "One", "Two")
    model = connect(openai, model_retries=0)

    for expected in ("One", "Two"):
        completion = await ask(model, temperature=0.2, max_tokens=50, output_schema=VERDICT)
        assert completion.text == expected

    assert [parameter in request.body for request in openai.requests] == [True, False, False]
    last = openai.requests[-1].body
    assert last.get("max_tokens", last.get("max_completion_tokens")) == 50


async def test_a_temperature_out_of_the_providers_range_does_not_break_the_call(connect):
    with AnthropicServer("Hi") as server:
        assert (await ask(connect(server), temperature=1.5)).text == "Hi"


@pytest.mark.parametrize("text", ["", "Once upon"], ids=["before text", "after text"])
async def test_cancelling_closes_the_connection(provider, connect, text):
    provider.script(Reply(text, end="stall"))
    call = asyncio.create_task(ask(connect(provider)))
    assert await asyncio.to_thread(provider.stalled.wait, 60)
    await asyncio.sleep(0.05)

    call.cancel()

    with pytest.raises(asyncio.CancelledError):
        await call
    assert await asyncio.to_thread(provider.hung_up.wait, 10)


async def test_closing_one_model_leaves_another_streaming(provider, connect):
    provider.script("Hi", Reply("Once upon", end="stall"))
    closing, streaming = connect(provider), connect(provider)
    await ask(closing)
    call = asyncio.create_task(ask(streaming))
    assert await asyncio.to_thread(provider.stalled.wait, 10)

    await closing.close()

    assert not await asyncio.to_thread(provider.hung_up.wait, 0.2)
    call.cancel()


async def test_an_error_in_the_callback_is_not_blamed_on_the_provider(openai, connect):
    openai.script("Hi")
    with pytest.raises(ZeroDivisionError):
        await ask(connect(openai), on_text=lambda text: 1 / 0)
    assert len(openai.requests) == 1


PROGRAM = """
import asyncio, sys, threading
from threadcrew.models.choose import open_model
from threadcrew.models.interface import ModelRequest, PromptMessage
from threadcrew.progress import Progress
from threadcrew.settings import Settings

def watch(event, arguments):
    if event == "import" and arguments[0] == "litellm" and "litellm" not in sys.modules:
        assert threading.current_thread() is not threading.main_thread()

async def main():
    sys.addaudithook(watch)
    model = open_model(Settings(), Progress())
    assert "litellm" not in sys.modules
    request = ModelRequest(messages=[PromptMessage(role="user", content="Hello")])
    print((await model.complete(request, len)).text)
    await model.close()

asyncio.run(main())
"""


def test_litellm_is_imported_late_off_the_loop_and_prints_nothing(tmp_path):
    with GeminiServer(Failure(500, headers={"Retry-After": "0"}), "Hi") as server:
        result = subprocess.run(
            [sys.executable, "-c", PROGRAM],
            env={**os.environ, **server.environment},
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )

    assert (result.stdout, result.stderr) == ("Hi\n", "")


@pytest.mark.parametrize("name", ["gpt-4o", "hosted_vllm/small"])
def test_the_direct_path_imports_neither_litellm_nor_openai(tmp_path, name):
    program = PROGRAM + "assert not {'litellm', 'openai'} & sys.modules.keys()"
    with OpenAIServer(Failure(500, headers={"Retry-After": "0"}), "Hi") as server:
        result = subprocess.run(
            [sys.executable, "-c", program],
            env={**os.environ, **server.environment, "THREADCREW_MODEL": name},
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )

    assert (result.stdout, result.stderr) == ("Hi\n", "")


@pytest.mark.parametrize("sees", [True, False])
async def test_an_image_is_sent_only_to_a_model_that_sees(provider, connect, sees):
    provider.script("Red.")
    image = Image(sha256="0", data_url="data:image/png;base64,iVBORw0KGgo=")
    asked = user("What is it?").model_copy(update={"images": (image,)})
    assert (await ask(connect(provider, model_sees_images=sees), asked)).text == "Red."
    sent = json.dumps(provider.requests[-1].body)
    assert ("iVBORw0KGgo=" in sent, "not shown the image" in sent) == (sees, not sees)
