"""A request in the form of OpenAI's Chat Completions, which litellm takes too."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from threadcrew.models.endpoint import Endpoint
from threadcrew.models.interface import ModelRequest, PromptMessage, ToolCall
from threadcrew.models.tool_names import wire_name

SCHEMA_INSTRUCTION = "Give your answer as JSON alone, valid against this JSON Schema:\n"
RESULTS_PICTURES = "(The pictures from the results above, in order.)"
UNSEEN_IMAGES = "(You are not shown the image. Do not guess what is in it. Code can read the file.)"


def request_body(endpoint: Endpoint, request: ModelRequest) -> dict[str, Any]:
    tools = [{"type": "function", "function": spec.model_dump()} for spec in request.tools]
    messages = _with_schema_instruction(request)
    if endpoint.sees_images:
        messages = tuple(_with_pictures_after_results(messages))
    return {
        "messages": [_message(each, endpoint) for each in messages],
        **({"tools": tools} if tools else {}),
        "stream": True,
        **optional_parameters(endpoint, request),
    }


def optional_parameters(endpoint: Endpoint, request: ModelRequest) -> dict[str, Any]:
    """What the call can do without, less what this endpoint has refused."""
    parameters: dict[str, Any] = {"stream_options": {"include_usage": True}}
    if request.temperature is not None:
        parameters["temperature"] = request.temperature
    if limit := request.max_tokens:
        renamed = "max_tokens" in endpoint.refused_parameters
        limit = min(limit, endpoint.max_output_tokens or limit)
        parameters["max_completion_tokens" if renamed else "max_tokens"] = limit
    # Beside tools, an enforced schema is refused by some providers and stops calls at others.
    if request.output_schema is not None and not request.tools:
        schema = {"name": "answer", "schema": json.loads(json.dumps(request.output_schema))}
        parameters["response_format"] = {"type": "json_schema", "json_schema": schema}
    return {
        name: value for name, value in parameters.items() if name not in endpoint.refused_parameters
    }


def _with_schema_instruction(request: ModelRequest) -> tuple[PromptMessage, ...]:
    """Not every model takes a schema, and some that enforce one never show it to the model."""
    if request.output_schema is None:
        return request.messages
    instruction = SCHEMA_INSTRUCTION + json.dumps(request.output_schema, ensure_ascii=False)
    first, *rest = request.messages
    if first.role == "system":
        return PromptMessage(role="system", content=f"{first.content}\n\n{instruction}"), *rest
    return PromptMessage(role="system", content=instruction), first, *rest


def _with_pictures_after_results(messages: Sequence[PromptMessage]) -> Iterator[PromptMessage]:
    """Only a user's turn can hold a picture, and none may come between a reply's results."""
    for is_a_result, group in groupby(messages, lambda message: message.role == "tool"):
        row = list(group)
        images = tuple(image for message in row for image in message.images) * is_a_result
        yield from (each.model_copy(update={"images": ()}) if images else each for each in row)
        if images:
            yield PromptMessage(role="user", content=RESULTS_PICTURES, images=images)


def _message(message: PromptMessage, endpoint: Endpoint) -> dict[str, Any]:
    if message.images and message.role == "user" and endpoint.sees_images:
        images = [{"type": "image_url", "image_url": {"url": i.data_url}} for i in message.images]
        return {"role": "user", "content": [*images, {"type": "text", "text": message.content}]}
    if message.images:
        message = message.model_copy(update={"content": f"{message.content}\n{UNSEEN_IMAGES}"})
    if message.role == "tool":
        content = message.content if message.content.strip() else "(no output)"
        return {"role": "tool", "tool_call_id": message.tool_call_id, "content": content}
    if message.tool_calls:
        return {
            "role": message.role,
            "content": message.content if message.content.strip() else None,
            "tool_calls": [_call(call) for call in message.tool_calls],
        }
    return {"role": message.role, "content": message.content}


def _call(call: ToolCall) -> dict[str, Any]:
    """Providers refuse a history that holds a malformed call, though their own model wrote it."""
    try:
        is_object = isinstance(json.loads(call.arguments), dict)
    except (ValueError, RecursionError):
        is_object = False
    function = {"name": wire_name(call.name), "arguments": call.arguments if is_object else "{}"}
    return {"id": call.id, "type": "function", "function": function}
