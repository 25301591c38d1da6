"""Real providers' answers go through the real client, and what it sends back is compared."""

import base64
import json
from contextlib import ExitStack

import pytest

from tests.models.asking import ADD, ask, user
from tests.support.providers.recorded import RecordedServer
from tests.support.services import TRAFFIC_DIR
from threadcrew.agent.replies.reasoning import was_cut_off_thinking
from threadcrew.models.interface import Image, PromptMessage

pytestmark = pytest.mark.skipif(not TRAFFIC_DIR.is_dir(), reason="TEST_TRAFFIC_DIR is missing.")

CLAUDE = "anthropic/claude-sonnet-5-5"
GEMINI = "gemini/gemini-3.1-pro-preview"
RESPONSES = "openai/responses/gpt-5"


class Replay:
    def __init__(self, server, model):
        self.server, self._model = server, model
        self._first_answer = server.unused[0]
        self._messages, self._thoughts = [user("Go")], []

    async def next(self, *results, images=()):
        """Asks, and then adds the reply and its calls' results to the history."""
        reply = await ask(self._model, *self._messages, tools=(ADD,), thoughts=self._thoughts)
        self._thoughts += filter(None, [reply.thought])
        said = PromptMessage(role="assistant", content=reply.text, tool_calls=reply.tool_calls)
        answers = [
            PromptMessage(role="tool", content=result, tool_call_id=call.id, images=images)
            for call, result in zip(reply.tool_calls, results, strict=True)
        ]
        self._messages += [said, *(answers or [user("More")])]
        return reply

    async def sent_again(self):
        """The next request, where the recording has none."""
        self.server.script(self._first_answer)
        await ask(self._model, *self._messages, tools=(ADD,), thoughts=self._thoughts)
        return self.sent

    @property
    def sent(self):
        return self.server.requests[-1].body


@pytest.fixture
def replay(connect):
    with ExitStack() as stack:

        def replay(name, model):
            [file] = TRAFFIC_DIR.glob(f"*/{name}.yaml")
            server = stack.enter_context(RecordedServer(file, model))
            return Replay(server, connect(server, model_sees_images=True))

        yield replay


def counts(reply):
    return reply.usage.prompt_tokens, reply.usage.cached_tokens, reply.usage.completion_tokens


def calls(reply):
    return [(call.name, json.loads(call.arguments)) for call in reply.tool_calls]


def under(key, value):
    """All values of that key, at any depth."""
    if isinstance(value, dict):
        return [value[key]] if key in value else under(key, list(value.values()))
    return [found for item in value for found in under(key, item)] if type(value) is list else []


def joined(key, value):
    return "".join(each for each in under(key, value) if isinstance(each, str))


def without(keys, value):
    if isinstance(value, dict):
        return {k: without(keys, v) for k, v in value.items() if k not in keys and v is not None}
    return [without(keys, item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize(
    ("name", "results", "usage"),
    [
        ("anthropic_tool_with_thinking", ["Mexico"], (398, 0, 155)),
        ("multiple_parallel_tool_calls", None, (423, 0, 202)),
    ],
)
async def test_anthropic_gets_back_what_it_took(replay, name, results, usage):
    it = replay(name, CLAUDE)
    taken = it.server.taken(1)["messages"]
    first = await it.next(*(results or under("content", taken[2]["content"])))
    last = await it.next()
    assert counts(first) == usage
    assert first.reasoning == joined("thinking", it.server.answered(0))
    assert last.text == joined("text", it.server.answered(1))
    assert it.sent["messages"][1:] == without({"is_error"}, taken[1:])


async def test_anthropics_streamed_thinking_goes_back_whole(replay):
    it = replay("anthropic_model_thinking_part_stream", CLAUDE)
    reply, events = await it.next(), it.server.answered(0)
    assert (reply.text, counts(reply)) == (joined("text", events), (43, 0, 282))
    block = {"thinking": reply.reasoning, "signature": joined("signature", events)}
    assert reply.reasoning == joined("thinking", events)
    assert (await it.sent_again())["messages"][1]["content"][0] == {"type": "thinking", **block}


async def test_anthropics_redacted_thinking_goes_back_whole(replay):
    it = replay("anthropic_model_thinking_part_redacted_stream", CLAUDE)
    reply, events = await it.next(), it.server.answered(0)
    assert (reply.text, reply.reasoning, counts(reply)) == (
        joined("text", events),
        "",
        (92, 0, 189),
    )
    assert (await it.sent_again())["messages"][1]["content"][:-1] == under("content_block", events)[
        :2
    ]


async def test_anthropics_cache_is_counted_and_priced(replay):
    it = replay("anthropic_cache_real_api", "anthropic/claude-sonnet-4-5")
    first, second = await it.next(), await it.next()
    assert (counts(first), counts(second)) == ((1114, 1111, 406), (1532, 1111, 33))
    assert second.usage.usd == pytest.approx((3 * 3 + 1111 * 0.3 + 418 * 3.75 + 33 * 15) / 10**6)


async def test_gemini_gets_back_the_signature_of_its_call(replay):
    it = replay("google_streaming_tool_call_thought_signature", GEMINI)
    first, last = await it.next("Mexico"), await it.next()
    assert (calls(first), counts(first)) == ([("get_country", {})], (29, 0, 212))
    assert (last.text, counts(last)) == (joined("text", it.server.answered(1)), (257, 0, 8))
    sent, taken = (under("thoughtSignature", body) for body in (it.sent, it.server.taken(1)))
    assert list(map(base64.urlsafe_b64decode, sent)) == [base64.urlsafe_b64decode(*taken)]
    assert len(first.tool_calls[0].id) <= 40


async def test_geminis_thinking_is_kept_apart_and_its_signature_goes_back(replay):
    it = replay("google_model_thinking_part_iter", GEMINI)
    reply, events = await it.next(), it.server.answered(0)
    assert (reply.reasoning + reply.text, counts(reply)) == (joined("text", events), (34, 0, 1256))
    assert reply.text.startswith("This is a great question")
    signed = {"text": reply.text, "thoughtSignature": joined("thoughtSignature", events)}
    assert (await it.sent_again())["contents"][1]["parts"] == [signed]


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("google_model_max_tokens_thinking_model_empty_response", GEMINI),
        ("openrouter_stream_error", "openrouter/minimax/minimax-m2"),
        ("openrouter_stream_error", "openai/minimax/minimax-m2"),
    ],
)
async def test_a_reply_is_cut_off_while_thinking(replay, name, model):
    assert was_cut_off_thinking(await replay(name, model).next())


async def test_gemini_at_its_openai_address_gives_no_ids_and_hides_its_thinking(replay):
    it = replay("compatible_api_with_tool_calls_without_id", "openai/gemini-2.5-pro")
    first, last = await it.next("Noon"), await it.next()
    assert (counts(first), last.text) == ((35, 0, 74), "The current time is Noon.")
    ours = {"id", "tool_call_id", "extra_content"}
    assert without(ours, it.sent["messages"][1:]) == without(
        ours, it.server.taken(1)["messages"][1:]
    )


@pytest.mark.parametrize("provider", ["deepseek", "openai"])
async def test_deepseek_gets_back_what_it_took(replay, provider):
    it = replay("deepseek_deferred_capability_with_thinking", f"{provider}/deepseek-v4-flash")
    replies = await it.next("{}"), await it.next("Anne", "4"), await it.next()
    assert list(map(counts, replies)) == [(563, 512, 116), (875, 0, 79), (976, 896, 61)]
    taken = it.server.taken(2)["messages"]  # The other client put in a call of its own.
    assert it.sent["messages"][1:] == taken[3:5] + taken[7:]


@pytest.mark.parametrize("provider", ["deepseek", "openai"])
async def test_deepseeks_stream(replay, provider):
    it = replay("deepseek_model_thinking_stream", f"{provider}/deepseek-v4-flash")
    reply, events = await it.next(), it.server.answered(0)
    assert (reply.text, counts(reply)) == (joined("content", events), (6, 0, 212))
    assert reply.reasoning == joined("reasoning_content", events)


@pytest.mark.parametrize("provider", ["openrouter", "hosted_vllm"], ids=["litellm", "direct"])
async def test_openrouters_reasoning_details_go_back(replay, provider):
    it = replay("openrouter_stream_with_reasoning", f"{provider}/openai/o3")
    reply, events = await it.next(), it.server.answered(0)
    assert (reply.text, counts(reply)) == (joined("content", events), (9, 0, 104))
    assert reply.usage.usd == 0.00085
    [details] = filter(None, under("reasoning_details", events))
    assert (await it.sent_again())["messages"][1]["reasoning_details"] == details


@pytest.mark.parametrize("provider", ["mistral", "openai"])
async def test_mistral_streams_its_content_as_a_list(replay, provider):
    it = replay("mistral_model_thinking_part_iter", f"{provider}/magistral-medium-latest")
    reply, events = await it.next(), it.server.answered(0)
    assert (reply.text, counts(reply)) == (joined("content", events), (10, 0, 232))
    assert reply.reasoning == joined("text", events) != ""


@pytest.mark.parametrize("provider", ["groq", "hosted_vllm"], ids=["litellm", "direct"])
async def test_groq_is_asked_again_when_its_model_makes_a_bad_call(replay, provider):
    it = replay("tool_use_failed_error_streaming", f"{provider}/openai/gpt-oss-120b")
    first, last = await it.next("Something with name: example"), await it.next()
    assert (calls(first), counts(first)) == (
        [("get_something_by_name", {"name": "example"})],
        (304, 0, 49),
    )
    assert last.text == joined("content", it.server.answered(2))
    sent, taken = it.sent["messages"][-2:], it.server.taken(2)["messages"][-2:]
    assert without({"content"}, sent) == without({"content"}, taken)


async def test_openai_gets_back_what_it_took(replay):
    it = replay("run_stream_sync_streams_real_model", "openai/gpt-4o-mini")
    first, last = await it.next("London"), await it.next()
    assert (counts(first), last.text) == ((53, 0, 15), "The capital of the UK is London.")
    assert it.sent["messages"][1:] == it.server.taken(1)["messages"][1:]


async def test_openai_is_shown_a_results_picture_in_a_turn_of_its_own(replay):
    it = replay("image_url_tool_response", "openai/gpt-4o")
    taken = it.server.taken(1)["messages"]
    [url] = under("url", taken)
    await it.next("See file bd38f5", images=(Image(sha256="0", data_url=url),))
    assert (await it.next()).text == "The image shows a potato."
    sent = it.sent["messages"]
    assert without({}, sent[1:3]) == without({}, taken[1:3])
    assert (sent[3]["role"], sent[3]["content"][0]) == ("user", taken[3]["content"][1])


async def test_the_responses_stream(replay):
    it = replay("openai_responses_stream", "openai/responses/gpt-4o")
    first, last = await it.next("Paris"), await it.next()
    assert (calls(first), counts(first)) == ([("get_capital", {"country": "France"})], (255, 0, 16))
    assert last.text == "The capital of France is Paris."
    sent, taken = it.sent["input"][1:], it.server.taken(1)["input"][1:]
    assert without({"call_id"}, sent) == without({"call_id"}, taken)


async def test_responses_gets_back_what_it_took_less_the_ids(replay):
    it = replay("openai_responses_thinking_with_tool_calls", RESPONSES)
    first, last = await it.next("plan updated"), await it.next()
    assert (counts(first), counts(last)) == ((124, 0, 1926), (2087, 2048, 124))
    assert last.usage.usd == pytest.approx((39 * 1.25 + 2048 * 0.125 + 124 * 10) / 10**6)
    assert it.sent["input"][1:] == without({"id"}, it.server.taken(1)["input"][1:])
    assert it.sent["include"] == it.server.taken(1)["include"]


async def test_responses_is_not_sent_what_it_refused_and_the_refusal_is_outlived(replay):
    it = replay("openai_responses_thinking_with_modified_history", RESPONSES)
    await it.next()
    assert (await it.next()).text.startswith("Plenty.")
    refused, again = (request.body["input"][1] for request in it.server.requests[1:])
    assert refused == without({"id"}, it.server.taken(1)["input"][1])
    assert again["role"] == "assistant"
