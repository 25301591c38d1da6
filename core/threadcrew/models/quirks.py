"""Signs that a server has left something out, though it answered as if all were well."""

import re
from collections.abc import Iterable

from threadcrew.models.endpoint import Endpoint
from threadcrew.models.interface import Completion, ModelRequest, PromptMessage
from threadcrew.models.profile import Source
from threadcrew.models.text_calls import with_written_calls

LEAST_OLLAMA_WINDOW = 2048
_ENOUGH_WORDS = 20  # In fewer, a template's own tokens outweigh the text.
_AT_MOST_A_TOKEN = re.compile(r" ?[A-Za-z]{1,6}| ?[\u00c0-\u07ff]{1,2}|\s{1,4}|.")
_CALL_IN_XML = re.compile(r"<function=([\w-]+)>.*</function>\s*(</tool_call>\s*)?\Z", re.S)


def may_not_fit(request: ModelRequest, window: int) -> bool:
    """By a harsher count than prompts are built with: many models spend a token on each digit."""
    parts = [tool.model_dump_json() for tool in request.tools]
    for message in request.messages:
        parts += [message.content, *(call.arguments for call in message.tool_calls)]
    return sum(len(_AT_MOST_A_TOKEN.findall(part)) for part in parts) > window


def was_cut(request: ModelRequest, counted: int) -> bool:
    """No word takes less than a token, so a lower count means that some were not read.

    Ollama keeps the system message and the last one. A count too low even for those is not of the
    whole prompt: some versions leave out what they had cached.
    """
    *earlier, last = request.messages
    kept = _words_in([*(message for message in earlier if message.role == "system"), last])
    words, always_fit = _words_in(request.messages), LEAST_OLLAMA_WINDOW // 2
    return min(kept, always_fit) <= counted < words and words > always_fit


def may_lack_tools(endpoint: Endpoint) -> bool:
    """The table speaks for a provider's own server, and not for another with the same model."""
    source = endpoint.profile.sources["calls_tools"]
    is_vouched_for = source is Source.SETTINGS or (source is Source.TABLE and not endpoint.api_base)
    return endpoint.profile.calls_tools and not is_vouched_for


def doubts_tools(endpoint: Endpoint, request: ModelRequest) -> bool:
    """One odd reply must not take tools from a model that is known to call them."""
    return bool(request.tools) and may_lack_tools(endpoint) and not endpoint.knowledge.has_called


def wrote_a_call(request: ModelRequest, completion: Completion) -> bool:
    in_xml = _CALL_IN_XML.match(completion.text, max(completion.text.rfind("<function="), 0))
    if in_xml and any(tool.name == in_xml[1] for tool in request.tools):
        return True
    return bool(with_written_calls(completion, request).tool_calls)


def ignored_tools(request: ModelRequest, counted: int) -> bool:
    """The server's count of the prompt has room for the messages, and none for the tools."""
    words = _words_in(request.messages)
    described = sum(len(tool.description.split()) for tool in request.tools)
    return _ENOUGH_WORDS <= words <= counted < words + described


def missed_its_tools(request: ModelRequest, completion: Completion) -> bool:
    """The reply speaks of tools, and has no program that could be run instead."""
    words = ["tool", "function call", *(tool.name.replace("_", " ") for tool in request.tools)]
    said = completion.text.replace("_", " ")
    mention = re.search(rf"\b({'|'.join(map(re.escape, words))})s?\b", said, re.I)
    return bool(mention) and "```" not in said


def _words_in(messages: Iterable[PromptMessage]) -> int:
    return sum(len(message.content.split()) for message in messages)
