"""Loopback servers that speak a provider's streaming protocol and refuse what it refuses.

with OpenAIServer() as server:
    server.script("Hello.", Reply(calls=[("add", {"a": 1, "b": 2})]), Failure(429))
    settings = Settings(**server.settings)  # or env=server.environment, for a subprocess
"""

from tests.support.providers.anthropic import AnthropicServer
from tests.support.providers.gemini import GeminiServer
from tests.support.providers.openai import OpenAIServer, OpenAIThroughLitellm
from tests.support.providers.server import Failure, ProviderServer, Raw, Reply, Request

SERVERS = (OpenAIServer, OpenAIThroughLitellm, AnthropicServer, GeminiServer)

__all__ = [
    "SERVERS",
    "AnthropicServer",
    "Failure",
    "GeminiServer",
    "OpenAIServer",
    "OpenAIThroughLitellm",
    "ProviderServer",
    "Raw",
    "Reply",
    "Request",
]
