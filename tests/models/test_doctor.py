"""The doctor's trial of the model."""

import re

import pytest

from tests.support.providers import AnthropicServer, OpenAIServer, Reply
from tests.support.providers.compatible import VllmServer
from threadcrew.cli.model_trial import try_model
from threadcrew.diagnostics import Risky
from threadcrew.models.interface import ModelError
from threadcrew.settings import Settings

CALL = Reply(reasoning="I should call it.", calls=[("get_ticket", {})])


def reading_the_result(request):
    return "It is {}.".format(*re.findall(r'(?:"|\\n)(\d{4})"', request.text))


async def test_a_round_trip_at_the_limits_that_runs_use(provider):
    provider.script(CALL, reading_the_result)
    finding = await try_model(Settings(**provider.settings))

    assert "called a tool and read its result. Agents work in steps." in finding
    room = re.search(r"Reply: up to ([\d,]+)", finding)[1].replace(",", "")
    assert int(room) >= 16_384 and all(room in request.text for request in provider.requests)


async def test_a_reply_limit_that_no_window_sets_is_called_the_default():
    with OpenAIServer(CALL, reading_the_result) as server:
        finding = await try_model(Settings(**server.settings, model_context_window=10**6))
    assert "Reply: up to 32,768 tokens (the default)" in finding


async def test_each_part_says_where_it_came_from():
    call = '<tool_call>{"name": "get_ticket", "arguments": {}}</tool_call>'
    with VllmServer(call, reading_the_result) as server:
        finding = await try_model(Settings(**server.settings, model_sees_images=True))
    assert finding.splitlines() == [
        f"{server.model} answered, called a tool and read its result. "
        "Agents work through fenced code.",
        "  Window: 32,768 tokens (the server)",
        "  Reply: up to 8,192 tokens (a share of the window)",
        "  Tool calls: no (its answers)",
        "  Pictures: yes (the settings)",
        "  Reasoning: yes (assumed)",
        "  Caching: no (assumed)",
        "  Small: no (the server)",
    ]


@pytest.mark.parametrize(
    ("replies", "model", "warning"),
    [
        (["OK"], "openai/test-model", "THREADCREW_MODEL_CALLS_TOOLS=false"),
        ([CALL, "It is 7."], "openai/test-model", "did not use the result"),
        ([CALL, reading_the_result], "openai/gpt-4o", "retired on 2027-01-14. Move to gpt-6-luna"),
    ],
)
async def test_warnings(replies, model, warning):
    with OpenAIServer(*replies) as server:
        finding = await try_model(Settings(**server.settings | {"model": model}))
    assert isinstance(finding, Risky) and warning in finding.finding


@pytest.mark.parametrize(
    ("reply", "error"), [(Reply(reasoning="Hm", end="length"), "thinking"), (Reply(), "empty")]
)
async def test_no_answer_is_a_failure(reply, error):
    with OpenAIServer(reply) as server, pytest.raises(ModelError, match=error):
        await try_model(Settings(**server.settings))


async def test_a_retired_model_is_named_with_its_successor():
    retired = {"model": "anthropic/claude-sonnet-4-5-20250929"}
    with AnthropicServer() as server, pytest.raises(ModelError, match="retired on 2026-11-30"):
        await try_model(Settings(**server.settings | retired))
