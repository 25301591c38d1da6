"""Tool calls as plain text, for a server that has no other way to take or return them."""

import json
import re
import secrets
from itertools import groupby
from typing import Any

from threadcrew.models.interface import Completion, ModelRequest, PromptMessage, ToolCall

HOW_TO_CALL = (
    "To call a tool, end your reply with a line like this one, and wait for the result:\n"
    '<tool_call>{"name": "NAME", "arguments": {"ARGUMENT": "VALUE"}}</tool_call>\n'
    "The tools:"
)
# The wrappers of Hermes and Qwen, Granite, Mistral and Llama, and a fence.
_MARK = r"</?\|?(?:tool_call|python_tag)\|?>|\[TOOL_CALLS\]|```(?:json)?"
_START = re.compile(rf'(?:\A\s*|(?:{_MARK})\s{{0,9}})\[?\s{{0,9}}(?=\{{\s*"(?:name|arguments)")')
_BETWEEN = re.compile(rf"(?:{_MARK}|[\s,;\[\]])*")


def as_text(request: ModelRequest) -> ModelRequest:
    """The same request with no tools, calls or results but those written in its messages."""
    tools = (json.dumps(tool.model_dump(), ensure_ascii=False) for tool in request.tools)
    messages = [*map(_written_out, request.messages)]
    listing = PromptMessage(role="system", content="\n".join([HOW_TO_CALL, *tools]))
    messages.insert(messages[0].role == "system", listing)
    turns = [[*row] for _, row in groupby(messages, lambda message: message.role)]
    merged = tuple(
        PromptMessage(
            role=row[0].role,
            content="\n\n".join(message.content for message in row),
            images=tuple(image for message in row for image in message.images),
        )
        for row in turns
    )
    # An enforced schema would leave no way to write a call.
    if request.output_schema is not None:
        rule = f"Once you need no tool, answer in JSON alone: {json.dumps(request.output_schema)}"
        merged = (PromptMessage(role="system", content=f"{merged[0].content}\n{rule}"), *merged[1:])
    return request.model_copy(update={"messages": merged, "tools": (), "output_schema": None})


def with_written_calls(completion: Completion, request: ModelRequest) -> Completion:
    """Takes calls only from the very end of a reply, so that an example stays text."""
    thought, closing, text = completion.text.rpartition("</think>")
    if completion.tool_calls or completion.truncated or not (start := _START.search(text)):
        return completion
    names, calls, position = {tool.name for tool in request.tools}, [], start.end()
    while position < len(text):
        try:
            written, position = json.JSONDecoder(strict=False).raw_decode(text, position)
            calls.append(_call(written))
        except (ValueError, TypeError, LookupError, RecursionError):
            return completion
        between = _BETWEEN.match(text, position)
        position = between.end() if between else position
    if not all(call.name in names for call in calls):
        return completion
    before = thought + closing + text[: start.start()].rstrip()
    return completion.model_copy(update={"text": before, "tool_calls": tuple(calls)})


def _call(written: dict[str, Any]) -> ToolCall:
    arguments = written["arguments"] if "arguments" in written else written["parameters"]
    arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return ToolCall(id=f"call_{secrets.token_hex(8)}", name=written["name"], arguments=arguments)


def _written_out(message: PromptMessage) -> PromptMessage:
    if message.role == "tool":
        result = f"The tool's result:\n{message.content}"
        return PromptMessage(role="user", content=result, images=message.images)
    calls = (
        f'<tool_call>{{"name": {json.dumps(call.name)}, "arguments": {call.arguments}}}</tool_call>'
        for call in message.tool_calls
    )
    content = "\n".join(filter(None, [message.content, *calls]))
    return PromptMessage(role=message.role, content=content, images=message.images)
