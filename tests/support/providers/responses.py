"""OpenAI's Responses API."""

import json

from tests.support.providers.openai import OpenAIServer
from tests.support.providers.server import pieces, require, signature_of, sse


class ResponsesServer(OpenAIServer):
    model = "openai/responses/gpt-5.6"
    path = "/v1/responses"

    def check(self, body):
        for tool in body.get("tools", []):
            # The real one says nothing, and has the model fill in every argument.
            require(tool["strict"] is False, "The tool would be made strict.")
        items = body["input"]
        for item, following in zip(items, [*items[1:], {}], strict=True):
            if item.get("type") == "reasoning":
                require(item["encrypted_content"] in self.issued, "It could not be verified.")
                require(
                    "id" not in item or "id" in following,
                    "Item of type 'reasoning' was provided without its required following item.",
                )
        calls, outputs = (
            [item["call_id"] for item in items if item.get("type") == kind]
            for kind in ("function_call", "function_call_output")
        )
        require(calls == outputs, "No tool output found for function call.")

    def events(self, reply, request):
        number, output = len(self.requests), []
        if reply.reasoning:
            summary = [{"type": "summary_text", "text": reply.reasoning}]
            output.append({"type": "reasoning", "id": f"rs_{number}", "summary": summary})
            if "reasoning.encrypted_content" in request.body.get("include", []):
                self.issued.append(signature_of(number, reply.reasoning))
                output[0]["encrypted_content"] = self.issued[-1]
        if reply.text:
            content = [{"type": "output_text", "text": reply.text, "annotations": []}]
            output.append({"type": "message", "id": "m", "role": "assistant", "content": content})
        for index, (name, arguments) in enumerate(reply.calls):
            call = {"type": "function_call", "id": f"fc_{number}_{index}", "name": name}
            output.append(
                call | {"call_id": f"c_{number}_{index}", "arguments": json.dumps(arguments)}
            )
        usage = {"input_tokens": 11, "output_tokens": 7, "total_tokens": 18}
        head = {"id": "resp_1", "object": "response", "created_at": 1, "status": "completed"}
        return response_events({**head, "model": "gpt-5.6", "output": output, "usage": usage})


def response_events(response):
    """A whole response, as it is streamed."""

    def event(kind, **data):
        return sse({"type": f"response.{kind}", **data}, f"response.{kind}")

    yield event("created", response={**response, "output": [], "status": "in_progress"})
    for index, item in enumerate(response["output"]):
        place = {"output_index": index, "item_id": item["id"]}
        emptied = {key: type(item[key])() for key in item.keys() & {"arguments", "content"}}
        yield event("output_item.added", output_index=index, item=item | emptied)
        for number, part in enumerate(item.get("summary", [])):
            yield event(
                "reasoning_summary_text.delta", **place, summary_index=number, delta=part["text"]
            )
        for piece in pieces("".join(part["text"] for part in item.get("content", []))):
            yield event("output_text.delta", **place, content_index=0, delta=piece)
        if "arguments" in item:
            yield event("function_call_arguments.delta", **place, delta=item["arguments"])
        yield event("output_item.done", output_index=index, item=item)
    yield event("completed", response=response)
