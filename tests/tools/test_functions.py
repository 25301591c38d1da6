"""Typed Python functions as tools."""

import asyncio
import json
import sys
import threading
from datetime import date
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel, Field, SecretStr

from threadcrew.errors import InvalidInput, SetupError
from threadcrew.sandbox.interface import (
    MAX_FILE_BYTES,
    MAX_KEPT_OUTPUT_BYTES,
    MAX_WORKSPACE_BYTES,
    MAX_WORKSPACE_FILES,
)
from threadcrew.tools.interface import ToolResult, tool


class Booking(BaseModel):
    day: date
    guests: int


@tool
def book(day: date, guests: Annotated[int, Field(gt=0, description="How many.")] = 2) -> Booking:
    """Book a table."""
    return Booking(day=day, guests=guests)


@tool(name="say", safe=True)
async def echo(text: str) -> str:
    return text


async def result_of(value):
    return await tool(lambda: value, name="give").call("{}")


def test_the_signature_and_docstring_describe_the_tool():
    assert (book.spec.name, book.spec.description) == ("book", "Book a table.")
    assert book.spec.parameters["required"] == ["day"]
    assert book.spec.parameters["properties"]["guests"] == {
        "type": "integer",
        "description": "How many.",
        "default": 2,
        "exclusiveMinimum": 0,
    }


def test_a_tool_needs_approval_unless_marked_safe():
    assert (book.safe, echo.safe) == (False, True)


async def test_it_is_still_the_plain_function():
    assert book(date(2030, 1, 2)).guests == 2
    assert await echo("hi") == "hi"


async def test_what_is_shown_is_converted_has_its_defaults_and_is_what_runs():
    shown = book.validate(' {"day":"2030-01-02"} ')

    assert shown == '{"day": "2030-01-02", "guests": 2}'
    assert book.validate('{"guests": 9, "guests": "2", "day": "2030-01-02"}') == shown
    assert json.loads((await book.call(shown)).text) == json.loads(shown)


async def test_characters_that_hide_or_reverse_text_are_shown_as_escapes():
    text = "é \u202eexe.txt\u200b\U000e0041"
    shown = echo.validate(json.dumps({"text": text}))
    assert shown == r'{"text": "é \u202eexe.txt\u200b\udb40\udc41"}'
    assert (await echo.call(shown)).text == text


async def test_arguments_are_converted_only_once():
    @tool
    def pay(cents: Annotated[int, AfterValidator(lambda euros: euros * 100)], pin: SecretStr):
        return [cents, pin.get_secret_value()]

    assert (await pay.call(pay.validate('{"cents": 5, "pin": "1234"}'))).text == '[500,"1234"]'


async def test_a_parameter_may_have_any_name():
    @tool
    def query(schema: str, json: bool = Field(True), _limit: int = 1, model_config: str = ""):
        return f"{schema} {json} {_limit}"

    assert (await query.call(query.validate('{"schema": "s"}'))).text == "s True 1"


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ("", "day: Field required"),
        ('{"day": "2030-01-02", "guests": 0}', "guests: Input should be greater than 0"),
        ('{"date": "2030-01-02"}', "date: No such argument. It takes: day, guests"),
        ('{"day": ', "not valid JSON"),
        ('{"guests": NaN}', "not valid JSON"),
        ('{"guests": 1e999}', "not valid JSON"),
        (r'{"day": "\ud800"}', "not valid JSON"),
        pytest.param("[" * 50_000, "not valid JSON", id="deep"),
        ('["2030-01-02"]', "one JSON object"),
        pytest.param(json.dumps({"day": "x" * 100_000}), "over the limit", id="huge"),
    ],
)
def test_bad_arguments_are_explained_to_the_model(arguments, problem):
    with pytest.raises(InvalidInput, match=f"(?s)book was not called.*{problem}"):
        book.validate(arguments)


def untyped(value): ...
def variadic(*values: int): ...
def opaque(lock: threading.Event): ...


@pytest.mark.parametrize(
    ("function", "options", "problem"),
    [
        (untyped, {}, "'value' has no type"),
        (variadic, {}, "cannot be passed by name"),
        (opaque, {}, "can be written as JSON"),
        (lambda: 1, {}, "Pass name="),
        (lambda: 1, {"name": "two words"}, "Pass name="),
        (lambda: 1, {"name": "one", "timeout": 0}, "positive"),
    ],
)
def test_a_function_that_cannot_be_a_tool_is_refused_at_once(function, options, problem):
    with pytest.raises(SetupError, match=problem):
        tool(function, **options)


@pytest.mark.parametrize(
    "error", [KeyError("x"), TimeoutError("x"), SystemExit(2), StopIteration()]
)
async def test_a_failure_is_a_result(error):
    @tool
    def broken() -> str:
        raise error

    result = await broken.call("{}")

    assert result.failed
    assert type(error).__name__ in result.text


async def test_an_async_tool_that_exits_does_not_end_the_process():
    @tool
    async def leave() -> None:
        sys.exit(3)

    assert (await leave.call("{}")).failed


async def test_a_result_of_the_wrong_type_is_a_failure():
    @tool
    def count() -> int:
        return "many"

    assert "does not match the return type" in (await count.call("{}")).text
    assert (await result_of(object())).failed
    assert (await result_of(ToolResult("Saved.", {"a.txt": "not bytes"}))).failed


async def test_a_blocking_function_runs_off_the_loop_and_times_out():
    release = threading.Event()

    @tool(timeout=0.05)
    def stuck() -> bool:
        return release.wait()

    result = await stuck.call("{}")
    release.set()

    assert result.failed
    assert "did not finish in 0.05 s" in result.text


async def test_cancelling_is_not_swallowed():
    @tool
    async def wait() -> None:
        await asyncio.Event().wait()

    call = asyncio.create_task(wait.call("{}"))
    await asyncio.sleep(0)
    call.cancel()

    with pytest.raises(asyncio.CancelledError):
        await call


@pytest.mark.parametrize("filler", ["x", "🙂", "\ud800"], ids=["ascii", "emoji", "surrogate"])
async def test_long_text_keeps_its_head_and_tail(filler):
    text = (await result_of(f"head{filler * 1_000_000}tail")).text
    assert (text[:4], text[-4:]) == ("head", "tail")
    assert "cut" in text
    assert MAX_KEPT_OUTPUT_BYTES / 2 < len(text.encode()) <= MAX_KEPT_OUTPUT_BYTES


async def test_files_that_a_workspace_cannot_take_are_left_out_with_a_note():
    refused = {"../up": b"", "/etc/x": b"", "a.csv/b": b"", "big": bytes(MAX_FILE_BYTES + 1)}

    result = await result_of(ToolResult("Saved.", {"./a.csv": b"1,2", **refused}))

    assert result.files == {"a.csv": b"1,2"}
    assert result.text.count("Left out") == len(refused)


@pytest.mark.parametrize(
    ("size", "kept"),
    [(0, MAX_WORKSPACE_FILES), (MAX_FILE_BYTES, MAX_WORKSPACE_BYTES // MAX_FILE_BYTES)],
)
async def test_files_are_bounded_in_number_and_in_total(size, kept):
    result = await result_of(ToolResult("", dict.fromkeys(map(str, range(kept + 1)), bytes(size))))
    assert len(result.files) == kept
    assert "over the limit" in result.text
