"""What went wrong with a call, in words that a person can act on and that hold no secret.

Statuses differ by provider (Gemini's wrong key is a 400), so its own words are read as well.
"""

import re
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from itertools import pairwise
from urllib.parse import urlsplit

from threadcrew.models import wordings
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
from threadcrew.values import whole_characters

MAX_QUOTED_CHARACTERS = 300
LOOKS_LIKE_A_KEY = re.compile(
    r"\b(sk-|gsk_|xai-|hf_|AIza)[\w*.-]{8,}|(?<![\w-])[\w-]*+\*{4,}[\w-]*"
)


@dataclass(frozen=True)
class Failure:
    message: str
    error_type: type[ModelError] = ModelError
    said: str = ""
    """The server's own words, with no secret in them."""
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

    @property
    def cause(self) -> str:
        """For the log, where a call goes on and so needs no remedy."""
        return f'It said: "{self.said}"' if self.said else self.message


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
    return isinstance(error, Refusal) and bool(wordings.RAN_OUT.search(error.words))


def diagnose(
    error: WireError, endpoint: Endpoint, request: ModelRequest, *, has_begun: bool
) -> Failure:
    name = endpoint.name
    match error:
        case Refusal():
            failure = _lacking(error, endpoint, request) or _refused(error, endpoint, request)
            may_be_the_tools = failure.may_be_the_tools and not has_begun
            said = _without_secrets(error.message, endpoint)
            return replace(failure, said=said, is_free=True, may_be_the_tools=may_be_the_tools)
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
    refuses_tools = wordings.NO_TOOLS.search(words) and not (
        wordings.is_about_one_tool(words) or wordings.blamed(words)
    )
    refuses_results = wordings.ROLE_ORDER.search(words) and any(
        it.role == "tool" for it in messages
    )
    teaches: Claims
    if refusal.status in (401, 429):
        return None
    if refuses_results and follows_a_result and profile.user_after_tool:
        teaches = {"user_after_tool": False}
    elif wordings.NO_IMAGES.search(words) and any(message.images for message in messages):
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
    if (
        status == 402
        or wordings.NO_QUOTA.search(words)
        or (wordings.OVER_QUOTA.search(words) and not retry_after)
    ):
        return Failure(
            f"The quota or credit for {name} is used up. Check the plan and billing with the "
            f"provider, or choose another model. {said}"
        )
    if limit := wordings.number(wordings.OVER_A_MINUTES_TOKENS, words):
        return Failure(
            f"The prompt is too long for the plan that {name} is on, which allows {limit:,} tokens "
            f"a minute. Send less, or change the plan. {said}",
            PromptTooLong,
            teaches={"window": limit},
        )
    if status == 429:
        message = f"{name} is over its rate limit. Wait, then try again. {said}"
        return Failure(message, is_transient=True, retry_after=retry_after, is_outage=True)
    if status == 413 or refusal.is_too_long or wordings.TOO_LONG.search(words):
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
        limit = wordings.number(wordings.STATED_REPLY_LIMIT, words)
        return Failure(
            message,
            blames=wordings.blamed(words),
            blames_thoughts=bool(wordings.BAD_THOUGHT.search(words)),
            may_be_the_tools=not wordings.FILTERED.search(words),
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


def _true_window(words: str, endpoint: Endpoint, request: ModelRequest) -> Claims:
    if stated := wordings.number(wordings.STATED_WINDOW, words):
        return {"window": stated}
    is_assumed = endpoint.profile.sources["window"] in (Source.ASSUMED, Source.ANSWERS)
    if not (is_assumed and wordings.TOO_LONG.search(words)):  # A bare 413 may be about a picture.
        return {}
    characters = sum(len(message.content) for message in request.messages)
    return {"window": max(characters // 4, SMALL_WINDOW)}


def _is_outage(refusal: Refusal, endpoint: Endpoint) -> bool:
    if endpoint.is_local:
        return False
    match refusal.status:
        case 500:
            return not wordings.WILL_NOT_PASS.search(refusal.message)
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
    delay = wordings.RETRY_DELAY.search(refusal.words)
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
    words = " ".join(whole_characters(words[: 20 * MAX_QUOTED_CHARACTERS]).split())
    return LOOKS_LIKE_A_KEY.sub(REDACTED, words)[:MAX_QUOTED_CHARACTERS]
