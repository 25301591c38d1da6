"""The direct path and litellm's are given the same bytes, and must make the same of them.

The other tests here also run on both, through the `provider` and `openai` fixtures.
"""

import json

import pytest

from tests.models.asking import ADD, VERDICT, ask, user
from tests.support.providers import Failure, OpenAIServer, Raw, Reply
from threadcrew.models.interface import Image, ModelError, PromptMessage, ToolCall

HEAD = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "m"}
USAGE = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
DONE = b"data: [DONE]\n\n"


def event(**fields):
    return f"data: {json.dumps(HEAD | fields, ensure_ascii=False)}\n\n".encode()


def delta(finish_reason=None, **fields):
    return event(choices=[{"index": 0, "delta": fields, "finish_reason": finish_reason}])


def call(index, id=None, **function):
    return delta(tool_calls=[{"index": index, "id": id, "type": "function", "function": function}])


def each_byte(data):
    return [data[at : at + 1] for at in range(len(data))]


TEXT = "Zwölf\u2028🙂\x85 data: [DONE]"
WHOLE = b"".join(
    [
        b": keep-alive\n\n",
        delta(role="assistant", content=None),
        delta(reasoning_content="考え"),
        delta(content=TEXT[:7]),
        delta(content=TEXT[7:]),
        call(0, "one", name="add", arguments='{"a":'),
        call(1, "two", name="add", arguments='{"a": "é"}'),
        call(0, arguments=" 1}"),
        delta("tool_calls"),
        event(choices=[], usage=USAGE),
        DONE,
    ]
)


@pytest.fixture
def server():
    with OpenAIServer() as server:
        yield server


@pytest.fixture
def on_both(server, connect):
    """Returns the completion or the error, once both paths have agreed on it."""

    async def on_one(forced, answer, messages, name, options):
        server.script(answer)
        model = connect(server, model=name, model_force_litellm=forced, model_retries=0)
        seen = []
        try:
            completion = await ask(model, *messages, on_text=seen.append, **options)
        except ModelError as error:
            return (type(error), str(error)), error
        # litellm hides what the server called its reasoning, and so whether it takes that back.
        fields = completion.model_dump(exclude={"thought"})
        usd = fields["usage"].pop("usd")
        return (fields, usd and round(usd, 12), seen), completion

    async def on_both(answer, *messages, name="openai/gpt-4o", **options):
        direct, outcome = await on_one(False, answer, messages, name, options)
        through_litellm, _ = await on_one(True, answer, messages, name, options)
        assert direct == through_litellm
        agents = [request.headers["user-agent"] for request in server.requests[-2:]]
        assert [agent == "threadcrew" for agent in agents] == [True, False]
        return outcome

    return on_both


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"], ids=["LF", "CRLF", "CR"])
@pytest.mark.parametrize("split", [lambda data: [data], each_byte], ids=["whole", "each byte"])
async def test_text_reasoning_calls_usage_and_cost(on_both, ending, split):
    completion = await on_both(Raw(split(WHOLE.replace(b"\n", ending))), tools=(ADD,))

    assert (completion.text, completion.reasoning) == (TEXT, "考え")
    assert completion.tool_calls == (
        ToolCall(id="one", name="add", arguments='{"a": 1}'),
        ToolCall(id="two", name="add", arguments='{"a": "é"}'),
    )
    assert (completion.usage.tokens, completion.usage.usd) == (1100, pytest.approx(0.0035))


@pytest.mark.parametrize("provider", ["hosted_vllm", "litellm_proxy", "llamafile", "lm_studio"])
async def test_each_compatible_provider(on_both, server, provider):
    completion = await on_both(Raw([WHOLE]), name=f"{provider}/acme/small", tools=(ADD,))
    assert (completion.text, completion.usage.usd) == (TEXT, None)
    assert [request.body["model"] for request in server.requests] == ["acme/small"] * 2


async def test_the_request_is_the_same(on_both, server):
    image = Image(sha256="0", data_url="data:image/png;base64,iVBORw0KGgo=")
    asked = ToolCall(id="one", name="add", arguments="{}")
    messages = (
        user("Größe?").model_copy(update={"images": (image,)}),
        PromptMessage(role="assistant", content="Adding.", tool_calls=(asked,)),
        PromptMessage(role="tool", content="3", tool_call_id="one"),
    )
    for options in ({"tools": (ADD,)}, {"output_schema": VERDICT}):
        assert (await on_both("Hi", *messages, temperature=0, max_tokens=9, **options)).text
        assert server.requests[-2].body == server.requests[-1].body


@pytest.mark.parametrize(("model", "is_kept"), [("gemini-pro", True), ("other", False)])
async def test_a_thought_signature_goes_only_to_gemini(on_both, server, model, is_kept):
    signed = ToolCall(id="one__thought__c2lnbmVk", name="add", arguments="{}")
    messages = (
        user("Add"),
        PromptMessage(role="assistant", content="", tool_calls=(signed,)),
        PromptMessage(role="tool", content="3", tool_call_id=signed.id),
    )
    await on_both("Three.", *messages, name=f"litellm_proxy/{model}", tools=(ADD,))
    assert ["c2lnbmVk" in request.text for request in server.requests] == [is_kept] * 2


async def test_a_reasoning_model_is_given_its_limit_by_the_newer_name(on_both, server):
    await on_both("Hi", name="openai/o3", max_tokens=9)
    assert [request.body["max_completion_tokens"] for request in server.requests] == [9, 9]


@pytest.mark.parametrize(
    ("parts", "reasoning"),
    [
        ([delta(reasoning="Hm"), delta(content="Hi"), delta("stop", content="")], "Hm"),
        ([event(choices=[]), delta("stop", content="Hi")], ""),
        ([delta("stop", content="Hi").replace(b"data: ", b"id: 1\nretry: 5\ndata:")], ""),
        ([delta("stop", content="Hi").replace(b', "model"', b',\ndata: "model"')], ""),
    ],
    ids=["vLLM's and Ollama's reasoning", "no choices", "other fields", "two lines"],
)
@pytest.mark.parametrize("done", [[DONE], []], ids=["done", "closed"])
async def test_dialects(on_both, parts, reasoning, done):
    completion = await on_both(Raw([*parts, event(choices=[], usage=USAGE), *done]))
    assert (completion.text, completion.reasoning) == ("Hi", reasoning)


async def test_calls_that_share_a_position_stay_apart(on_both):
    calls = [call(0, id, name="add", arguments="{}") for id in ("one", "two")]
    parts = [*calls, delta("tool_calls"), event(choices=[], usage=USAGE), DONE]
    completion = await on_both(Raw(parts), tools=(ADD,))
    assert [each.id for each in completion.tool_calls] == ["one", "two"]


@pytest.mark.parametrize(
    ("model", "usage", "fields", "usd"),
    [
        ("gpt-4o", {"prompt_tokens_details": {"cached_tokens": 800}}, {}, 0.0025),
        ("gpt-5.4", {"prompt_tokens": 300_000}, {}, 1.50225),
        ("gpt-5.4", {}, {"service_tier": "priority"}, 0.008),
        ("gpt-4o", {}, {"service_tier": "default"}, 0.0035),
        ("unknown", {"cost": 0.25}, {}, 0.25),
        ("unknown", {}, {}, None),
    ],
    ids=["cached", "long prompt", "priority", "default tier", "reported", "unknown"],
)
async def test_cost(on_both, model, usage, fields, usd):
    choice = {"index": 0, "delta": {"content": "Hi"}, "finish_reason": "stop"}
    fields = {**fields, "model": model}
    parts = [event(choices=[choice], **fields), event(choices=[], usage=USAGE | usage, **fields)]
    completion = await on_both(Raw([*parts, DONE]), name=f"openai/{model}")
    assert completion.usage.usd == pytest.approx(usd)


def broken_by(**error):
    return Raw([delta(content="Half"), f"data: {json.dumps({'error': error})}\n\n".encode(), DONE])


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (Failure(400, "Bad tools."), "refused the request"),
        (Failure(400, "The maximum context length is 8 tokens."), "too long"),
        (Failure(400, "Input tokens exceed the configured limit of 8."), "too long"),
        (Failure(401), "did not accept the key"),
        (Failure(402), "used up"),
        (Failure(403), "may not use"),
        (Failure(404), "does not know"),
        (Failure(413), "too long"),
        (Failure(422), "refused the request"),
        (Failure(429, "Pay.", "insufficient_quota"), "used up"),
        (Failure(429, headers={"Retry-After": "600"}), "10 minutes"),
        (Failure(500, "Überlastet."), 'It said: "Überlastet."'),
        (Raw([b"Bad gateway"], 502, "text/plain"), "failed to answer"),
        (broken_by(message="Out of memory.", code=500), "Out of memory"),
        (broken_by(message="It exceeds the available context size.", code=400), "too long"),
        (Reply("Half", end="cut"), "was cut off"),
        (Reply("Half", end="closed"), "was cut off"),
        (Raw([delta(content="Half"), DONE]), "was cut off"),
        (Raw([delta(content="Half"), delta("stop")[:-9]]), "was cut off"),
        (Raw([delta(content="Half"), delta("abort"), DONE]), "was cut off"),
        (Raw([delta("error", content="Half"), event(choices=[], usage=USAGE), DONE]), "cut off"),
        (Raw([delta(content="Half"), delta("insufficient_system_resource")]), "was cut off"),
        (Reply("Well", end="filtered"), "content filter"),
    ],
)
async def test_errors(on_both, answer, expected):
    error = await on_both(answer)
    assert isinstance(error, ModelError)
    assert expected in str(error)
