"""What went wrong with a call, in words that a person can act on and that hold no secret.

Statuses differ by provider (Gemini's wrong key is a 400), so its own words are read as well.
"""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

from threadcrew.models.endpoint import PLACEHOLDER_KEY, Endpoint
from threadcrew.models.interface import ModelError, PromptTooLong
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


def diagnose(error: WireError, endpoint: Endpoint, has_begun: bool) -> Failure:
    name = endpoint.name
    match error:
        case Refusal():
            return _refused(error, endpoint)
        case ConnectionFailed() if not has_begun:
            return _unreachable(endpoint)
        case UntrustedCertificate():
            return Failure(
                f"The certificate of {name} is not trusted. Check its name and dates, or set "
                "SSL_CERT_FILE to the file of the authority that signed it."
            )
        case Redirected():
            return Failure(
                f"{name} redirects to {_without_secrets(error.origin, endpoint)}, where nothing "
                "was sent. If you trust that server, name it in THREADCREW_MODEL_API_BASE."
            )
        case Unreadable():
            return Failure(
                f"The answer from {name} is not a stream of chat completions. Check that "
                "THREADCREW_MODEL_API_BASE is the address of the API, ending in /v1.",
                is_transient=True,
            )
        case _:
            return _cut_short(endpoint)


def _refused(refusal: Refusal, endpoint: Endpoint) -> Failure:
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
    if status == 429:
        message = f"{name} is over its rate limit. Wait, then try again. {said}"
        return Failure(message, is_transient=True, retry_after=retry_after)
    if status == 413 or refusal.is_too_long or TOO_LONG.search(words):
        return Failure(
            f"The prompt is too long for {name}. Send less, or set "
            f"THREADCREW_MODEL_CONTEXT_WINDOW to the model's real window. {said}",
            PromptTooLong,
        )
    if status == 403:
        return Failure(f"The key may not use {name}. Check {endpoint.key_setting}. {said}")
    if status == 404:
        base = ", and that THREADCREW_MODEL_API_BASE ends in /v1" if endpoint.api_base else ""
        return Failure(f"The provider does not know {name}. Check the model's name{base}. {said}")
    if status in (400, 422):
        blames = tuple(
            parameter
            for parameter, pattern in PARAMETER_WORDS.items()
            if re.search(pattern, words, re.I)
        )
        message = f"{name} refused the request. Check the model's name and options. {said}"
        return Failure(message, blames=blames)
    message = f"{name} failed to answer. Try again later, or choose another model. {said}"
    return Failure(message, is_transient=True, retry_after=retry_after)


def _unreachable(endpoint: Endpoint) -> Failure:
    if endpoint.is_local:
        return _cut_short(endpoint)
    if endpoint.api_base is None:
        return Failure(f"Could not reach {endpoint.name}. Check the network.", is_transient=True)
    host = urlsplit(endpoint.api_base).netloc.rpartition("@")[2]
    return Failure(
        f"Could not reach {endpoint.name} at {host}. Check that the server is running, and "
        "THREADCREW_MODEL_API_BASE.",
        is_transient=True,
    )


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
