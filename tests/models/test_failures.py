"""Each way that a call fails ends in a message with a cause, a remedy and no secret."""

import logging
import time
import traceback
from email.utils import formatdate

import pytest

from tests.models.asking import ADD, ask
from tests.support.providers import (
    AnthropicServer,
    Failure,
    GeminiServer,
    OpenAIServer,
    OpenAIThroughLitellm,
    Reply,
)
from tests.support.threads import team
from threadcrew import Person
from threadcrew.models.interface import Completion, ModelError, PromptTooLong
from threadcrew.testing import tool_call

OVER_QUOTA = "You exceeded your current quota, please check your plan and billing details."


async def test_with_no_model_the_error_shows_the_two_lines(connect):
    with pytest.raises(ModelError, match=r"THREADCREW_MODEL=.*\nTHREADCREW_MODEL_API_KEY="):
        await connect().prepare(None)


@pytest.mark.parametrize("name", ["no-such-model", "nobody/model", "openai/"])
async def test_a_name_without_a_provider_and_a_model(openai, connect, name):
    with pytest.raises(ModelError, match="provider/model"):
        await ask(connect(openai, model=name))


@pytest.mark.parametrize("base", ["127.0.0.1:1/v1", "http://", "http://127.0.0.1:port/v1"])
async def test_a_base_that_is_no_address(openai, connect, base):
    with pytest.raises(ModelError, match="THREADCREW_MODEL_API_BASE is not a web address"):
        await connect(openai, model_api_base=base).prepare(None)


async def test_a_wrong_key_is_named_and_not_retried(provider, connect):
    with pytest.raises(ModelError, match=r"not accept the key\. Check THREADCREW_MODEL_API_KEY"):
        await ask(connect(provider, model_api_key="wrong-key-0123456789"))
    assert len(provider.requests) == 1


@pytest.mark.parametrize("status", [400, 401, 403, 404, 429, 500])
async def test_an_echoed_key_is_in_no_error_and_no_log(provider, connect, caplog, capfd, status):
    caplog.set_level(logging.DEBUG)
    echo = Failure(status, f"Bad: {provider.key}, known as sk-proj-ab******wxyz.")
    provider.script(echo, echo)

    with pytest.raises(ModelError) as caught:
        await ask(connect(provider, model_retries=1))

    written = [*traceback.format_exception(caught.value), caplog.text, *capfd.readouterr()]
    assert provider.key not in "".join(written)
    assert "wxyz" not in "".join(written)


async def test_an_unknown_model(provider, connect):
    provider.script(Failure(404, "The model does not exist.", "model_not_found"))
    with pytest.raises(ModelError, match=r"does not know .* Check the model's name.*not exist"):
        await ask(connect(provider))
    assert len(provider.requests) == 1


@pytest.mark.parametrize("status", [429, 500, 503, 529])
async def test_a_passing_failure_is_retried(provider, connect, status):
    provider.script(Failure(status), "Back again.")
    assert (await ask(connect(provider))).text == "Back again."


async def test_retries_are_bounded_and_ours_alone(provider, connect):
    provider.script(*[Failure(429, "Slow down.")] * 9)
    with pytest.raises(ModelError, match=r"rate limit\. Wait.*Slow down.*Tried 3 times"):
        await ask(connect(provider, model_retries=2))
    assert len(provider.requests) == 3


async def test_no_retry_comes_before_retry_after(provider, connect):
    times = []

    def noting(answer):
        return lambda request: times.append(time.monotonic()) or answer

    provider.script(noting(Failure(429, headers={"Retry-After": "0.3"})), noting("Hi"))

    await ask(connect(provider))

    assert times[1] - times[0] >= 0.3


@pytest.mark.parametrize("as_date", [False, True], ids=["seconds", "date"])
async def test_a_long_retry_after_is_reported_rather_than_slept(provider, connect, as_date):
    def limited(request):
        value = formatdate(time.time() + 3610, usegmt=True) if as_date else "3600"
        return Failure(429, headers={"Retry-After": value})

    provider.script(limited)
    with pytest.raises(ModelError, match="asks for a wait of 60 minutes"):
        await ask(connect(provider))


@pytest.mark.parametrize("value", ["soon", "-5", "nan", "Wed, 21 Oct 2015 07:28:00 GMT"])
async def test_a_senseless_retry_after_is_survived(openai, connect, value):
    openai.script(Failure(429, headers={"Retry-After": value}), "Hi")
    assert (await ask(connect(openai))).text == "Hi"


@pytest.mark.parametrize(
    ("server", "failure"),
    [
        (OpenAIServer, Failure(429, OVER_QUOTA, "insufficient_quota")),
        (OpenAIThroughLitellm, Failure(429, OVER_QUOTA, "insufficient_quota")),
        (OpenAIServer, Failure(402, "Payment required.")),
        (OpenAIThroughLitellm, Failure(402, "Payment required.")),
        (AnthropicServer, Failure(400, "Your credit balance is too low to access the API.")),
        (GeminiServer, Failure(429, OVER_QUOTA)),
    ],
)
async def test_an_exhausted_quota_is_not_retried(connect, server, failure):
    with server(failure) as provider, pytest.raises(ModelError, match=r"used up.*billing"):
        await ask(connect(provider))
    assert len(provider.requests) == 1


async def test_geminis_quota_for_the_minute_is_waited_out(connect):
    with GeminiServer(Failure(429, f"{OVER_QUOTA} Please retry in 0.05s."), "Hi") as provider:
        assert (await ask(connect(provider))).text == "Hi"


@pytest.mark.parametrize(
    ("server", "message"),
    [
        (OpenAIServer, "This model's maximum context length is 8192 tokens."),
        (OpenAIThroughLitellm, "This model's maximum context length is 8192 tokens."),
        (OpenAIServer, "request (9000 tokens) exceeds the available context size (8192 tokens)"),
        (
            OpenAIThroughLitellm,
            "request (9000 tokens) exceeds the available context size (8192 tokens)",
        ),
        (AnthropicServer, "prompt is too long: 210000 tokens > 200000 maximum"),
        (GeminiServer, "The input token count (2000000) exceeds the maximum number of tokens."),
    ],
)
async def test_a_prompt_that_is_too_long(connect, server, message):
    with server(Failure(400, message)) as provider, pytest.raises(PromptTooLong, match="Send less"):
        await ask(connect(provider))


async def test_an_unreachable_server(provider, connect):
    with type(provider)() as gone:
        model = connect(gone, model_retries=1)
    with pytest.raises(ModelError, match=r"Could not reach .* at 127\.0\.0\.1:\d+\. Check"):
        await ask(model)


@pytest.mark.parametrize("end", ["cut", "closed"])
@pytest.mark.parametrize("calls", [[], [("add", {"a": 1, "b": 2})]], ids=["text", "call"])
async def test_half_a_reply_is_never_taken_for_a_whole_one(provider, connect, end, calls):
    provider.script(Reply("rm -rf build", calls=calls, end=end))
    with pytest.raises(ModelError, match="was cut off"):
        await ask(connect(provider, model_retries=0), tools=(ADD,))


async def test_a_retry_starts_the_text_afresh(provider, connect):
    provider.script(Reply("Half", end="closed"), "Whole reply")
    seen = []

    completion = await ask(connect(provider), on_text=seen.append)

    assert seen == ["Half", "", "Whole", "Whole reply"]
    assert completion.text == "Whole reply"


async def test_silence_ends_the_call(provider, connect):
    provider.script(Reply("Once upon", end="stall"))
    with pytest.raises(ModelError, match=r"nothing for 0\.3 s.*THREADCREW_MODEL_TIMEOUT"):
        await ask(connect(provider, model_timeout=0.3, model_retries=0))


async def test_a_filtered_reply_is_an_error(provider, connect):
    provider.script(Reply("Well", end="filtered"))
    with pytest.raises(ModelError, match="content filter"):
        await ask(connect(provider))


async def test_half_a_character_in_an_error_ends_the_run_with_that_error(openai, run_on):
    openai.script(*[Failure(400, "Bad \ud83d")] * 3)
    thread = await (await run_on(openai, team())).pause()
    assert "Bad \ufffd" in thread.end.reason and len(thread.all("turn_started")) == 1


async def test_half_a_character_in_a_tools_name_is_answered_like_any_unknown_tool(openai, run_on):
    openai.script(Reply(calls=[("a\ud83d", {})]), "Sorry.")
    thread = await (await run_on(openai, team())).pause()
    assert [call.name for call in thread.all("turn_finished")[0].tool_calls] == ["a\ufffd"]
    assert (thread.said[-1], len(thread.all("turn_started"))) == ("Sorry.", 2)


async def test_half_a_character_from_a_users_own_model_costs_no_second_call(threads):
    ada = Person(id="ada", name="Ada \ud83d", groups=("a\ud83d",))
    replies = tool_call("a\ud83d"), Completion(text="Hi \ud83d", reasoning="\ud83d", model="\ud83d")
    thread = await threads.ask(team(), "Hello", *replies, ModelError("Bad \ud83d"), by=ada)
    assert (thread.said[-1], len(thread.model.requests)) == ("Hi \ufffd", 2)
    await thread.say("Again")
    assert "Bad \ufffd" in thread.end.reason and len(thread.model.requests) == 3
