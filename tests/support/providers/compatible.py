"""Servers that speak OpenAI's protocol, each with the limits and the silences of its own."""

import json
import threading
import time
from collections import deque
from dataclasses import replace

from tests.support.providers.openai import OpenAIServer
from tests.support.providers.server import Failure, Reply, as_json, require


def tokens_of(value):
    return len(json.dumps(value)) // 4


class VllmServer(OpenAIServer):
    """As started with no flags for tools. The reply's limit counts towards the window."""

    def __init__(self, *steps, window=32_768, lists_models=True):
        super().__init__(*steps)
        self.window = window
        if lists_models:
            self.pages["/v1/models"] = {"data": [{"id": "test-model", "max_model_len": window}]}

    def check(self, body):
        super().check(body)
        require(
            "tools" not in body,
            '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser',
        )
        asked = tokens_of(body["messages"]) + body.get("max_tokens", 0)
        require(
            asked <= self.window,
            f"This model's maximum context length is {self.window} tokens. However, you "
            f"requested {asked} tokens.",
        )


class ToolBlindServer(OpenAIServer):
    """It takes `tools`, and never shows them to the model."""

    def events(self, reply, request):
        usage = tokens_of(request.body["messages"]), 7
        return super().events(replace(reply, usage=usage), request)


class StrictTemplateServer(OpenAIServer):
    """Mistral's chat template, under a name that does not give it away."""

    def check(self, body):
        roles = " ".join(message["role"] for message in body["messages"])
        require("tool user" not in roles, "Unexpected role 'user' after role 'tool'")
        super().check(body)


class OllamaServer(OpenAIServer):
    """It drops the oldest messages that do not fit its window, and says nothing."""

    model = "ollama/qwen3"

    def __init__(self, *steps, window=4096, parameters=8e9):
        super().__init__(*steps)
        self.window, self.cuts = window, 0
        self.pages["/api/ps"] = {"models": []}
        self.shown = {
            "capabilities": ["completion", "tools", "thinking"],
            "model_info": {
                "general.architecture": "qwen3",
                "general.parameter_count": parameters,
                "qwen3.context_length": 262_144,
            },
        }

    def answer(self, request):
        if request.path == "/api/show":
            return as_json(self.shown)
        self.pages["/api/ps"] = {
            "models": [{"name": "qwen3:latest", "context_length": self.window}]
        }
        if request.path == "/api/generate":
            return as_json({"done": True, "done_reason": "load"})
        answer, kept = super().answer(request), list(request.body["messages"])
        while self._count(kept) > self.window and len(kept) > 1:
            self.cuts += 1
            kept.pop(0)
        return (
            replace(answer, usage=(self._count(kept), 7)) if isinstance(answer, Reply) else answer
        )

    def _count(self, messages):
        digits = sum(map(str.isdigit, json.dumps(messages)))
        return tokens_of(messages) + digits * 3 // 4  # Each is a token.


class GroqServer(OpenAIServer):
    """On a plan of 8,000 tokens a minute, which `max_tokens` counts towards."""

    model = "groq/openai/gpt-oss-120b"

    def answer(self, request):
        body = request.body
        asked = tokens_of(body["messages"]) + (
            body.get("max_tokens") or body.get("max_completion_tokens") or 0
        )
        if asked <= 8000:
            return super().answer(request)
        self.requests.append(request)
        return Failure(
            413,
            f"Request too large for model `{body['model']}` in organization `org_1` service tier "
            f"`on_demand` on tokens per minute (TPM): Limit 8000, Requested {asked}, please "
            "reduce your message size and try again.",
            "rate_limit_exceeded",
        )


class AzureServer(OpenAIServer):
    model = "azure/our-deployment"
    path = r"/openai/(v1|deployments/[\w-]+)/chat/completions(\?.*)?"

    def check_key(self, headers):
        return None if headers.get("api-key") == self.key else super().check_key(headers)


class RateLimitedServer(OpenAIServer):
    """It admits so many calls in any period, answers those, and refuses the rest."""

    def __init__(self, calls, seconds, headers=None):
        super().__init__()
        self._admitted, self._seconds = deque(maxlen=calls), seconds
        self._refusal = Failure(429, "Rate limit reached.", "rate_limit_exceeded", headers or {})
        self._lock = threading.Lock()

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            now, admitted = time.monotonic(), self._admitted
            if len(admitted) == admitted.maxlen and now - admitted[0] < self._seconds:
                return self._refusal
            admitted.append(now)
            return Reply("Done.")
