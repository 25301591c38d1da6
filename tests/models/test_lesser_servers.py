"""Whole runs on servers that can do less than was assumed of them."""

import json

import pytest

from tests.support.providers import Failure, OpenAIServer, Raw, Reply
from tests.support.providers.compatible import StrictTemplateServer, ToolBlindServer, VllmServer
from tests.support.threads import python, team

PROGRAM = python("print(6 * 7)")
IN_FENCES = "Reply with one whole program in a ```python block"
RUN = ("run_code", {"code": "print(6 * 7)"})


def written(name, arguments):
    return f"<tool_call>{json.dumps({'name': name, 'arguments': arguments})}</tool_call>"


def word_of_the_day() -> str:
    """Gives the word of the day."""
    return "kettle"


async def finish(thread):
    finished = await thread.until("run_finished")
    assert finished.outcome == "completed", finished.reason
    return finished


def assert_fences(requests):
    assert requests
    for request in requests:
        assert IN_FENCES in request.text and "run_code" not in request.text


@pytest.mark.parametrize("window", [4096, 32_768])
async def test_a_server_that_refuses_tools_gets_fences_in_the_same_turn(run_on, window):
    with VllmServer(PROGRAM, "It is 42.", window=window, lists_models=False) as server:
        finished = await finish(await run_on(server, team()))

    assert (finished.answer, finished.receipt.turns) == ("It is 42.", 2)
    assert finished.receipt.tokens == 2 * 18  # The refusals cost nothing.
    assert len(server.refusals) == 1 + (window == 4096)
    assert_fences(server.requests[1:])


class Refusing(OpenAIServer):
    """It gives that answer to each request whose JSON has those words."""

    def __init__(self, words, refusal, *steps):
        super().__init__(*steps)
        self.words, self.refusal, self.refused = words, refusal, 0

    def answer(self, request):
        if self.words not in json.dumps(request.body):
            return super().answer(request)
        self.refused += 1
        return self.refusal


@pytest.mark.parametrize(
    ("refusal", "refused"),
    [
        (Raw([b"Bad Request"], 400), 2),
        (Failure(422, "Template error: unknown method"), 2),
        (Failure(500, "Cannot use tools with stream"), 4),
        (Raw([b'data: {"error": {"message": "Error rendering prompt"}}\n\n']), 4),
    ],
    ids=["a proxy", "TGI", "llama.cpp", "LM Studio"],
)
async def test_a_server_that_fails_on_tools_in_any_words_gets_fences(run_on, refusal, refused):
    with Refusing('"tools":', refusal, *[PROGRAM, "It is 42."] * 2) as server:
        for _ in range(2):
            assert (await finish(await run_on(server, team()))).answer == "It is 42."
    assert server.refused == refused  # All in the first run.
    assert_fences(server.requests)


async def test_a_template_that_cannot_show_a_past_call_is_given_it_as_text(run_on):
    refusal = Failure(400, "Error rendering prompt with jinja template")
    with Refusing('"tool_calls":', refusal, Reply(calls=[RUN]), "It is 42.") as server:
        assert (await finish(await run_on(server, team()))).answer == "It is 42."
    assert "<tool_call>" in server.requests[-1].text


@pytest.mark.parametrize(
    ("server", "first"),
    [
        (ToolBlindServer, "I have no way to run code."),
        (OpenAIServer, written(*RUN)),
        (OpenAIServer, "<function=run_code><parameter=code>print(1)</parameter></function>"),
    ],
    ids=["ignored", "as JSON", "as XML"],
)
async def test_a_server_that_mishandles_tools_gets_fences(run_on, server, first):
    with server(first, PROGRAM, "It is 42.") as server:
        assert (await finish(await run_on(server, team()))).answer == "It is 42."
    assert_fences(server.requests[1:])


async def test_a_program_from_a_server_that_ignores_tools_is_not_asked_for_twice(run_on):
    with ToolBlindServer(PROGRAM, "It is 42.") as server:
        assert (await finish(await run_on(server, team()))).answer == "It is 42."
    assert_fences(server.requests[1:])


async def test_an_answer_that_missed_no_tool_is_not_asked_for_twice(run_on):
    with ToolBlindServer("Paris.", "Rome.") as server:
        answers = [(await finish(await run_on(server, team()))).answer for _ in range(2)]
    assert answers == ["Paris.", "Rome."]
    assert_fences(server.requests[1:])


class WithALesserFallback(VllmServer):
    """`main` takes tools, until it has no more to say. The other model never does."""

    def __init__(self, *steps, main=()):
        super().__init__(*steps)
        self.main = list(main)

    def answer(self, request):
        if request.body["model"] != "main":
            return super().answer(request)
        return self.main.pop(0) if self.main else Failure(503)


FALLING_BACK = team(
    {"type": "CodeGenAgent", "model": "openai/main", "fallback_models": ["openai/test-model"]}
)


async def test_a_fallback_that_refuses_tools_gets_fences(run_on):
    with WithALesserFallback(PROGRAM, "It is 42.") as server:
        assert (await finish(await run_on(server, FALLING_BACK))).answer == "It is 42."
    assert_fences(server.requests[1:])


async def test_such_a_fallback_can_take_over_work_that_was_begun_in_steps(run_on):
    again = written("run_code", {"code": "print(43)"})
    with WithALesserFallback(again, "42 and 43.", main=[Reply(calls=[RUN])]) as server:
        finished = await finish(await run_on(server, FALLING_BACK))
    assert (finished.answer, finished.receipt.steps) == ("42 and 43.", 2)


async def test_a_users_own_tool_works_on_a_server_that_refuses_tools(run_on):
    asker = team({"name": "Asker", "tools": ["word_of_the_day"]})
    with VllmServer(written("word_of_the_day", {}), "It is kettle.") as server:
        thread = await run_on(server, asker, tools=[f"{__name__}:word_of_the_day"])
        await (await thread.pause()).approve()
    assert "kettle" in server.requests[-1].body["messages"][-1]["content"]


async def test_a_template_that_allows_no_users_turn_after_a_result(run_on):
    with StrictTemplateServer(Reply(calls=[RUN]), Reply(calls=[RUN]), "It is 42.") as server:
        await finish(await run_on(server, team(max_steps=4)))
    assert len(server.refusals) == 1 and "tools" in server.requests[-1].body
