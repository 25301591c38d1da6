"""Gemini's streamGenerateContent, which takes field names in camel or snake case."""

import base64
import re

from pydantic.alias_generators import to_snake

from tests.support.providers.server import Failure, ProviderServer, pieces, require, sse

NAME = re.compile(r"[a-zA-Z_][a-zA-Z0-9_.:-]{0,63}")
THOUGHT_SIGNATURE = base64.b64encode(bytes(range(200, 256))).decode()
NO_SIGNATURE = "skip_thought_signature_validator"
FINISH_REASONS = {"stop": "STOP", "length": "MAX_TOKENS", "filtered": "SAFETY"}
SCHEMA_KEYWORDS = {
    *("type", "format", "title", "description", "nullable", "enum", "default", "example"),
    *("properties", "required", "propertyOrdering", "minProperties", "maxProperties", "anyOf"),
    *("items", "minItems", "maxItems", "minLength", "maxLength", "pattern", "minimum", "maximum"),
}
STATUSES = {
    400: "INVALID_ARGUMENT",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
}


def _field(value, name, default=None):
    return value.get(name, value.get(to_snake(name), default))


def _names(parts, kind):
    return [_field(part, kind)["name"] for part in parts if _field(part, kind)]


def _usage(reply):
    """Every chunk has it, and thinking is counted apart from the answer."""
    if not reply.usage:
        return {}
    prompt, written = reply.usage
    thought = written // 2 if reply.reasoning else 0
    counts = {"promptTokenCount": prompt, "candidatesTokenCount": written - thought}
    counts |= {"thoughtsTokenCount": thought, "totalTokenCount": prompt + written}
    return {"usageMetadata": counts}


class GeminiServer(ProviderServer):
    model = "gemini/gemini-3.8-flash"
    path = r"/v1/models/[^/:]+:streamGenerateContent\?alt=sse"

    def check_key(self, headers):
        if headers.get("x-goog-api-key") != self.key:
            return Failure(400, "API key not valid. Please pass a valid API key.")
        return None

    def check(self, body):
        for tool in body.get("tools", []):
            for function in _field(tool, "functionDeclarations", []):
                require(NAME.fullmatch(function["name"]), "Invalid function name.")
                self._check_schema(function.get("parameters", {}))
        config = _field(body, "generationConfig", {})
        self._check_schema(_field(config, "responseSchema", {}))
        require(
            not (body.get("tools") and _field(config, "responseMimeType") == "application/json"),
            "Function calling with a response mime type: 'application/json' is unsupported",
        )
        self._check_turns(body["contents"])
        if "gemini-3" in self.requests[-1].path:
            self._check_signatures(body["contents"])

    def _check_signatures(self, contents):
        valid = (THOUGHT_SIGNATURE, NO_SIGNATURE, base64.b64encode(NO_SIGNATURE.encode()).decode())
        for content in contents:
            calls = [part for part in content["parts"] if _field(part, "functionCall")]
            require(
                not calls or _field(calls[0], "thoughtSignature") in valid,
                "Function call is missing a thought_signature in functionCall parts.",
            )

    def _check_schema(self, schema):
        for keyword in schema:
            require(keyword in SCHEMA_KEYWORDS, f'Unknown name "{keyword}": Cannot find field.')
        nested = [*schema.get("properties", {}).values(), *schema.get("anyOf", [])]
        for child in [*nested, schema["items"]] if "items" in schema else nested:
            self._check_schema(child)

    def _check_turns(self, contents):
        previous, called = "model", []
        for content in contents:
            role, parts = content.get("role", "user"), content["parts"]
            require(role in ("user", "model"), "Please use a valid role: user, model.")
            require(parts, "contents.parts must not be empty.")
            require(all(part.get("text", "x").strip() for part in parts), "Empty text parameter.")
            require(role != previous, "Please ensure that turns alternate between user and model.")
            answered = _names(parts, "functionResponse")
            require(answered == called, "Function response parts must match the function calls.")
            previous, called = "function" if answered else role, _names(parts, "functionCall")
        require(previous != "model", "Please ensure that requests end with a user role.")

    def events(self, reply, request):
        def chunk(parts, **fields):
            candidate = {"content": {"role": "model", "parts": parts}, "index": 0, **fields}
            return {"candidates": [candidate], **_usage(reply)}

        for piece in pieces(reply.reasoning):
            yield sse(chunk([{"text": piece, "thought": True}]))
        for piece in pieces(reply.text):
            yield sse(chunk([{"text": piece}]))
        if calls := [{"functionCall": {"name": name, "args": args}} for name, args in reply.calls]:
            self.issued.append(THOUGHT_SIGNATURE)
            yield sse(chunk([{**calls[0], "thoughtSignature": THOUGHT_SIGNATURE}, *calls[1:]]))
        if reply.finishes:
            yield sse(chunk([{"text": ""}], finishReason=FINISH_REASONS[reply.end]))

    def error_body(self, failure):
        status = STATUSES.get(failure.status, "INTERNAL")
        return {"error": {"code": failure.status, "message": failure.message, "status": status}}
