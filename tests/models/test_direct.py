"""What the direct path does for itself: frames, the table, and which models take it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.models.asking import ask
from tests.support.providers import OpenAIServer, Raw
from threadcrew.models.catalogue import cost, facts_about
from threadcrew.models.compatible import COMPATIBLE, needs_responses_api, region_of
from threadcrew.models.direct.events import MAX_EVENT_BYTES, EventReader
from threadcrew.models.interface import ModelError
from threadcrew.models.litellm_import import load_litellm
from threadcrew.models.transport import Counts

STREAM = (
    "\ufeffdata: é🙂\r\n\r\n: ping\n\nevent: x\rdata:a\r\ndata:b\r\rdata:\n\ndata: c\n\ndata: d"
)
FINISHED = b'data: {"choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}]%b}\n\n'


@pytest.fixture
def server():
    with OpenAIServer() as server:
        yield server


def events_cut_at(cuts):
    data, reader = STREAM.encode(), EventReader()
    parts = [data[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    return [event for part in parts if part for event in reader.feed(part)]


def test_frames_split_at_any_one_byte():
    for cut in range(len(STREAM.encode())):
        assert events_cut_at([cut]) == ["é🙂", "a\nb", "c"]


@given(st.sets(st.integers(0, len(STREAM.encode()))))
def test_frames_split_at_many_bytes(cuts):
    assert events_cut_at(sorted(cuts)) == ["é🙂", "a\nb", "c"]


@pytest.mark.parametrize(
    "answer",
    [
        Raw([b"<html>Sign in</html>"], content_type="text/html"),
        Raw([b"data: {half\n\n"]),
        Raw([b"data: [1]\n\n"]),
        Raw([b'data: {"choices": [{"delta": {"content": 5}}]}\n\n']),
        Raw([b"data: " + b"[" * 100_000 + b"\n\n"]),
        Raw([b"data: " + bytes(MAX_EVENT_BYTES)], end="stall"),
    ],
    ids=["a page", "no JSON", "no object", "no text", "too deep", "endless line"],
)
async def test_an_answer_outside_the_protocol(server, connect, answer):
    server.script(answer)
    with pytest.raises(ModelError, match=r"not a stream of chat completions\. Check"):
        await ask(connect(server, model_retries=0))


async def test_an_endless_error_is_read_only_so_far(server, connect):
    server.script(Raw([b"Oh no. " * 20_000], 500, "text/plain", end="stall"))
    with pytest.raises(ModelError, match='It said: "Oh no'):
        await ask(connect(server, model_retries=0))


async def test_senseless_usage_is_estimated_and_done_needs_no_close(server, connect):
    usage = b', "usage": {"prompt_tokens": -5, "completion_tokens": 1e999, "cost": NaN}'
    server.script(Raw([FINISHED % usage, b"data: [DONE]\n\n"], end="stall"))
    counted = (await ask(connect(server))).usage
    assert (counted.prompt_tokens > 0, counted.completion_tokens, counted.usd) == (True, 1, None)


@pytest.mark.parametrize("name", ["ollama", "ollama_chat"])
@pytest.mark.parametrize("version", ["", "/v1"])
async def test_ollama_is_called_at_its_compatible_address(
    server, connect, monkeypatch, name, version
):
    monkeypatch.setenv("OLLAMA_API_BASE", server.base_url.removesuffix("/v1") + version)
    monkeypatch.setenv("OLLAMA_API_KEY", server.key)
    server.script("Hi")
    assert (await ask(connect(model=f"{name}/qwen3:8b"))).text == "Hi"
    assert server.requests[0].body["model"] == "qwen3:8b"


async def test_a_password_in_the_base_address_is_sent(server, connect):
    base = server.base_url.replace("//", "//crew:p%40ss@")
    with pytest.raises(ModelError, match="did not accept"):
        await ask(connect(server, model_api_base=base))
    assert server.requests[0].headers["authorization"] == "Basic Y3JldzpwQHNz"


async def test_a_provider_with_no_address_of_its_own_asks_for_one(connect):
    with pytest.raises(ModelError, match=r"no address .*_API_BASE, or export HOSTED_VLLM_API_BASE"):
        await connect(model="hosted_vllm/small").prepare(None)


async def test_openais_organisation_goes_to_no_other_provider(server, connect, monkeypatch):
    monkeypatch.setenv("OPENAI_ORGANIZATION", "org-1")
    server.script("Hi", "Hi")
    for name in ("openai/small", "hosted_vllm/small"):
        await ask(connect(server, model=name))
    assert [each.headers.get("openai-organization") for each in server.requests] == ["org-1", None]


@pytest.mark.parametrize(
    ("variable", "value", "expected"),
    [("HTTPS_PROXY", "socks5://{}", "only through an HTTP proxy"), ("SSL_VERIFY", __file__, "PEM")],
)
async def test_a_network_setting_that_cannot_work(
    server, connect, monkeypatch, variable, value, expected
):
    for name in ("no_proxy", "NO_PROXY", "https_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv(variable, value.format(server.base_url.split("/")[2]))
    with pytest.raises(ModelError, match=expected):
        await connect(server, model_api_base=server.base_url.replace("http", "https")).prepare(None)


@pytest.mark.parametrize(
    ("model", "at_openai", "elsewhere"),
    [
        ("gpt-4o", False, False),
        ("gpt-5.4", False, False),
        ("gpt-5.6", True, False),
        ("gpt-astra-latest", True, False),
        ("o3-pro", True, True),
        ("responses/gpt-4o", True, True),
    ],
)
def test_what_needs_the_responses_api_is_left_to_litellm(model, at_openai, elsewhere):
    facts = facts_about(model, "openai")
    assert needs_responses_api(model, facts, COMPATIBLE["openai"].default_base) == at_openai
    assert needs_responses_api(model, facts, "http://127.0.0.1/v1") == elsewhere


def test_a_region_costs_more():
    facts, counts = facts_about("gpt-5.4", "openai"), Counts(1000, 100)
    assert cost(facts, counts, region_of("https://api.openai.com/v1")) == pytest.approx(0.004)
    assert cost(facts, counts, region_of("https://eu.api.openai.com/v1")) == pytest.approx(0.0044)


def test_openais_chat_models_have_litellms_facts_and_prices():
    litellm = load_litellm()
    table = {
        name: facts
        for name, facts in litellm.model_cost.items()
        if (facts.get("litellm_provider"), facts.get("mode")) == ("openai", "chat")
        and "input_cost_per_token" in facts
    }
    assert len(table) > 50
    for name, expected in table.items():
        facts = facts_about(name, "openai")
        for fact in ("max_input_tokens", "max_output_tokens", "supports_vision"):
            assert facts.get(fact) == expected.get(fact), name
        for prompt, cached in ((1000, 0), (1000, 600), (400_000, 100_000)):
            theirs = litellm.cost_per_token(
                f"openai/{name}", prompt, 50, cache_read_input_tokens=cached
            )
            assert cost(facts, Counts(prompt, 50, cached)) == pytest.approx(sum(theirs)), name


def test_a_field_of_the_table_is_not_taken_for_a_model():
    assert facts_about("search_context_cost_per_query", "openai") == {}
