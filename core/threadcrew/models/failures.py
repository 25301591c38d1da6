"""What went wrong with a call, in words that a person can act on and that hold no secret.

Statuses differ by provider (Gemini's wrong key is a 400), so its own words are read as well.
"""

import re
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from itertools import pairwise
from urllib.parse import urlsplit

from threadcrew.models.catalogue import retirement_of
from threadcrew.models.endpoint import PLACEHOLDER_KEY, Endpoint
from threadcrew.models.interface import ModelError, ModelRequest, PromptTooLong
from threadcrew.models.profile import SMALL_WINDOW, Claims, Source
from threadcrew.models.transport import (
    ConnectionFailed,
    Redirected,
    Refusal,
    Unreadable,
    UntrustedCertificate,
    WireError,
)
from threadcrew.redaction import REDACTED, redact

MAX_QUOTED_CHARACTERS = 300

TOO_LONG = re.compile(
    r"context[ _](length|window|size|limit)|prompt is too long|input token count.*exceeds"
    r"|input tokens exceed|maximum (input|model) length|`inputs` tokens \+"
    r"|current length is \d+ while limit|string too long\. expected",
    re.I,
)
# As OpenAI, vLLM, llama.cpp, Anthropic, Gemini, Mistral, Cerebras and TGI state it.
STATED_WINDOW = re.compile(
    r"(?:context (?:length|size|window|limit)|model length)(?: is| of)?(?: only)? \(?(\d{3,9})"
    r"|> (\d{3,9}) maximum|tokens allowed \((\d{3,9})|(\d{3,9}) maximum context"
    r"|while limit is (\d{3,9})|must be <= (\d{3,9})",
    re.I,
)
STATED_REPLY_LIMIT = re.compile(
    r"at most (\d{3,9}) completion tokens|> (\d{3,9}), which is the maximum allowed"
    r"|max_(?:completion_)?tokens\W+(?:must be less than or equal to|is \[1,)\W+(\d{3,9})"
)
# Groq and OpenAI count max_tokens too, so no wait would let such a request through.
OVER_A_MINUTES_TOKENS = re.compile(r"Request too large.{0,300}\(TPM\): Limit (\d{3,9})")
RAN_OUT = re.compile("Could not finish the message because max_tokens|Token limit reached")
BAD_THOUGHT = re.compile("signature|thinking|reasoning|encrypted", re.I)
_TOOLS = r"\b(?:tools?(?:[ _](?:use|choice|call\w*))?|function[ _]call\w*)\b(?![.\[])"
NO_TOOLS = re.compile(
    rf"(?:support|unsupported|unknown|unrecognized|unexpected|extra_forbidden)[^.]{{0,50}}{_TOOLS}"
    rf"|{_TOOLS}[^.]{{0,50}}(?:not (?:\w+ )?(?:supported|enabled|allowed|permitted)|unsupported"
    r"|requires --)",
    re.I,
)
ONE_TOOL = re.compile(r"schema|tools[.\[]\d", re.I)
FILTERED = re.compile(r"content[ _](filter|policy|management)|moderation|usage polic", re.I)
NO_IMAGES = re.compile(
    r"image(?: input|_url|s)? (?:is|are) (?:not|only) supported|not a multimodal model"
    r"|(?:not|endpoints found that) support (?:image inputs?|images|vision)",
    re.I,
)
ROLE_ORDER = re.compile(r"role\W+user\W+after role\W+tool|roles must alternate", re.I)
WILL_NOT_PASS = re.compile(r"jinja|template|pars(e|ing)\b|memory", re.I)
NO_QUOTA = re.compile(
    r"insufficient[ _](quota|balance|credits)|credit balance|usage limits|PerDay", re.I
)
# Gemini has these words for a limit that lifts within the minute, and then names the delay.
OVER_QUOTA = re.compile(r"exceeded your current quota", re.I)
RETRY_DELAY = re.compile(r"(?:retryDelay\W+|retry in )(\d+(?:\.\d+)?)s")
PARAMETER_WORDS = {
    "temperature": r"temperature",
    "max_tokens": r"max_tokens|max_?output_?tokens",
    "max_completion_tokens": r"max_(completion_)?tokens|max_?output_?tokens",
    "response_format": r"response_format|(json|response)_?schema|output_(format|config)|JSON mode",
    "stream_options": r"stream_options",
    "reasoning_effort": r"reasoning.effort|support (thinking|reasoning)|thinking.(level|budget)",
    "cache_control": r"cache_control|cachePoint|prompt caching",
    "replies without reasoning": r"reasoning_content(.*must be passed back| is missing)",
    "reasoning_content": r"reasoning_content(?!.*must be passed back| is missing)",
}
LOOKS_LIKE_A_KEY = re.compile(r"\b(sk-|gsk_|xai-|hf_|AIza)[\w*.-]{8,}|[\w-]*\*{4,}[\w-]*")


@dataclass(frozen=True)
class Failure:
    message: str
    error_type: type[ModelError] = ModelError
    is_transient: bool = False
    retry_after: float | None = None
    blames: tuple[str, ...] = ()
    """Optional parameters that the server's refusal names."""
    blames_thoughts: bool = False
    """As when the key, or the model behind the name, has changed since they were signed."""
    may_be_the_tools: bool = False
    """The server gives no cause that is known here."""
    teaches: Claims = field(default_factory=dict)
    is_outage: bool = False
    """The provider is busy or down, so it is worth waiting for as long as the run may."""
    may_be_this_call: bool = False
    """It is no outage if other calls get through."""
    is_free: bool = False
    """The model never began, so the provider charges nothing."""


def _cut_short(endpoint: Endpoint) -> Failure:
    remedy = "The machine may be short of memory." if endpoint.is_local else "Try again."
    return Failure(f"The reply from {endpoint.name} was cut off. {remedy}", is_transient=True)


def silent(endpoint: Endpoint, seconds: float) -> Failure:
    return Failure(
        f"{endpoint.name} sent nothing for {seconds:g} s. Try again, or raise "
        "THREADCREW_MODEL_TIMEOUT.",
        is_transient=not endpoint.is_local,
    )


def filtered(endpoint: Endpoint) -> Failure:
    return Failure(f"The content filter of {endpoint.name} stopped the reply. Reword the request.")


def cut_prompt(endpoint: Endpoint, window: int | None = None) -> Failure:
    """With a window, the server has been seen to cut it. With none, it was not sent."""
    return Failure(
        f"The prompt is too long for {endpoint.name}, and Ollama drops what does not fit. Send "
        "less, or start Ollama with a larger OLLAMA_CONTEXT_LENGTH.",
        PromptTooLong,
        teaches={"window": window} if window else {},
        is_free=window is None,
    )


def ran_out(error: WireError) -> bool:
    """How OpenAI and OpenRouter say that one reply spent its whole limit on thinking."""
    return isinstance(error, Refusal) and bool(RAN_OUT.search(error.words))


def is_about_one_tool(words: str) -> bool:
    """A fault in one tool's schema says nothing of the model."""
    return bool(ONE_TOOL.search(words))


def diagnose(
    error: WireError, endpoint: Endpoint, request: ModelRequest, *, has_begun: bool
) -> Failure:
    name = endpoint.name
    match error:
        case Refusal():
            failure = _lacking(error, endpoint, request) or _refused(error, endpoint, request)
            may_be_the_tools = failure.may_be_the_tools and not has_begun
            return replace(failure, is_free=True, may_be_the_tools=may_be_the_tools)
        case ConnectionFailed() if not has_begun:
            return replace(_unreachable(endpoint), is_free=True)
        case UntrustedCertificate():
            return Failure(
                f"The certificate of {name} is not trusted. Check its name and dates, or set "
                "SSL_CERT_FILE to the file of the authority that signed it.",
                is_free=True,
            )
        case Redirected():
            return Failure(
                f"{name} redirects to {_without_secrets(error.origin, endpoint)}, where nothing "
                "was sent. If you trust that server, name it in THREADCREW_MODEL_API_BASE.",
                is_free=True,
            )
        case Unreadable():
            return Failure(
                f"The answer from {name} is not a stream of chat completions. Check that "
                "THREADCREW_MODEL_API_BASE is the address of the API, ending in /v1.",
                is_transient=True,
                is_free=True,
            )
        case _:
            return _cut_short(endpoint)


def _lacking(refusal: Refusal, endpoint: Endpoint, request: ModelRequest) -> Failure | None:
    """A refusal of something that the request has, and the model can do without."""
    words, profile, messages = refusal.words, endpoint.profile, request.messages
    follows_a_result = any(it.role == "tool" and it.images for it in messages) or any(
        (one.role, other.role) == ("tool", "user") for one, other in pairwise(messages)
    )
    refuses_tools = NO_TOOLS.search(words) and not (is_about_one_tool(words) or _blamed(words))
    refuses_results = ROLE_ORDER.search(words) and any(it.role == "tool" for it in messages)
    teaches: Claims
    if refusal.status in (401, 429):
        return None
    if refuses_results and follows_a_result and profile.user_after_tool:
        teaches = {"user_after_tool": False}
    elif NO_IMAGES.search(words) and any(message.images for message in messages):
        teaches = {"sees_images": False}
    elif refuses_results or (refuses_tools and request.tools and not endpoint.knowledge.has_called):
        teaches = {"calls_tools": False}
    else:
        return None
    said = _without_secrets(refusal.message, endpoint)
    return Failure(f'{endpoint.name} refused the request. It said: "{said}"', teaches=teaches)


def _refused(refusal: Refusal, endpoint: Endpoint, request: ModelRequest) -> Failure:
    name, status, words = endpoint.name, refusal.status, refusal.words
    said = f'It said: "{_without_secrets(refusal.message, endpoint)}"'
    retry_after = _retry_after(refusal)
    if status == 401 or "API key not valid" in words:
        if endpoint.api_key == PLACEHOLDER_KEY:
            return Failure(f"There is no key for {name}. Set {endpoint.key_setting}.")
        return Failure(f"{name} did not accept the key. Check {endpoint.key_setting}.")
    if status == 402 or NO_QUOTA.search(words) or (OVER_QUOTA.search(words) and not retry_after):
        return Failure(
            f"The quota or credit for {name} is used up. Check the plan and billing with the "
            f"provider, or choose another model. {said}"
        )
    if limit := _number(OVER_A_MINUTES_TOKENS, words):
        return Failure(
            f"The prompt is too long for the plan that {name} is on, which allows {limit:,} tokens "
            f"a minute. Send less, or change the plan. {said}",
            PromptTooLong,
            teaches={"window": limit},
        )
    if status == 429:
        message = f"{name} is over its rate limit. Wait, then try again. {said}"
        return Failure(message, is_transient=True, retry_after=retry_after, is_outage=True)
    if status == 413 or refusal.is_too_long or TOO_LONG.search(words):
        return Failure(
            f"The prompt is too long for {name}. Send less, or set "
            f"THREADCREW_MODEL_CONTEXT_WINDOW to the model's real window. {said}",
            PromptTooLong,
            teaches=_true_window(words, endpoint, request),
        )
    if status == 403:
        return Failure(f"The key may not use {name}. Check {endpoint.key_setting}. {said}")
    if status in (404, 405):
        base = ", and that THREADCREW_MODEL_API_BASE ends in /v1" if endpoint.api_base else ""
        remedy = retirement_of(name) or f"Check the model's name{base}."
        return Failure(f"The provider does not know {name}. {remedy} {said}")
    if status in (400, 422):
        message = f"{name} refused the request. Check the model's name and options. {said}"
        limit = _number(STATED_REPLY_LIMIT, words)
        return Failure(
            message,
            blames=_blamed(words),
            blames_thoughts=bool(BAD_THOUGHT.search(words)),
            may_be_the_tools=not FILTERED.search(words),
            teaches={"max_reply": limit} if limit else {},
        )
    is_outage = _is_outage(refusal, endpoint)
    return Failure(
        f"{name} failed to answer. Try again later, or choose another model. {said}",
        is_transient=True,
        retry_after=retry_after,
        is_outage=is_outage,
        may_be_the_tools=status == 500 or not is_outage,
        may_be_this_call=status == 500,
    )


def _blamed(words: str) -> tuple[str, ...]:
    return tuple(name for name, said in PARAMETER_WORDS.items() if re.search(said, words, re.I))


def _number(pattern: re.Pattern[str], words: str) -> int | None:
    found = pattern.search(words)
    return int(next(filter(None, found.groups()))) if found else None


def _true_window(words: str, endpoint: Endpoint, request: ModelRequest) -> Claims:
    if stated := _number(STATED_WINDOW, words):
        return {"window": stated}
    is_assumed = endpoint.profile.sources["window"] in (Source.ASSUMED, Source.ANSWERS)
    if not (is_assumed and TOO_LONG.search(words)):  # A bare 413 may be about a picture.
        return {}
    characters = sum(len(message.content) for message in request.messages)
    return {"window": max(characters // 4, SMALL_WINDOW)}


def _is_outage(refusal: Refusal, endpoint: Endpoint) -> bool:
    if endpoint.is_local:
        return False
    match refusal.status:
        case 500:
            return not WILL_NOT_PASS.search(refusal.message)
        case 502:  # A web server's own page, from an address that may never have been right.
            return "<html" not in refusal.words.lower() or endpoint.pause.answers > 0
        case None:
            return "overloaded" in refusal.words.lower()
        case status:
            return status in (503, 504) or status >= 520


def _unreachable(endpoint: Endpoint) -> Failure:
    if endpoint.is_local:
        return _cut_short(endpoint)
    message = f"Could not reach {endpoint.name}. Check the network."
    if endpoint.api_base:
        host = urlsplit(endpoint.api_base).netloc.rpartition("@")[2]
        message = (
            f"Could not reach {endpoint.name} at {host}. Check that the server is running, and "
            "THREADCREW_MODEL_API_BASE."
        )
    # An address that has never answered is more likely wrong than down.
    return Failure(message, is_transient=True, is_outage=endpoint.pause.answers > 0)


def _retry_after(refusal: Refusal) -> float | None:
    if refusal.retry_after:
        return _seconds_until(refusal.retry_after.strip())
    delay = RETRY_DELAY.search(refusal.words)
    return float(delay[1]) if delay else None


def _seconds_until(retry_after: str) -> float | None:
    if re.fullmatch(r"\d{1,12}(\.\d+)?", retry_after):
        return float(retry_after)
    try:
        moment = parsedate_to_datetime(retry_after)
    except ValueError:
        return None
    moment = moment.replace(tzinfo=moment.tzinfo or UTC)
    return max((moment - datetime.now(UTC)).total_seconds(), 0)


def _without_secrets(words: str, endpoint: Endpoint) -> str:
    base = urlsplit(endpoint.api_base or "")
    words = redact(words, filter(None, [endpoint.api_key, base.password, base.query]))
    words = " ".join(words[: 20 * MAX_QUOTED_CHARACTERS].split())
    return LOOKS_LIKE_A_KEY.sub(REDACTED, words)[:MAX_QUOTED_CHARACTERS]
