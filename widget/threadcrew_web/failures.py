"""Every failure leaves in one shape: `{"error": {"code", "message"}}`."""

import logging
import math
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from threadcrew.errors import (
    AlreadySettled,
    InvalidInput,
    NotAllowed,
    NotFound,
    OverLimit,
    ThreadcrewError,
    TooLarge,
)
from threadcrew.store.interface import StoreError
from threadcrew.validation import in_plain_words
from threadcrew.values import Value

MAX_LISTED_PROBLEMS = 5
MAX_FIELD_CHARACTERS = 200
STORE_RETRY_SECONDS = 2
NOT_JSON = "The body must be a JSON object, sent with `Content-Type: application/json`."
STORE_IS_AWAY = "The server cannot use its storage just now. Try again in a moment."
NO_SUCH_CONVERSATION = "There is no such conversation. Check its ID, or start a new one."

log = logging.getLogger(__name__)


class Unauthenticated(ThreadcrewError):
    """The request has no token, or one that is not accepted."""


class KeyReused(InvalidInput):
    """An idempotency key came again with a different request."""


class ErrorDetail(Value):
    code: str
    message: str
    decision: str | None = None
    """With `already_settled`: how it was settled."""
    retry_at: datetime | None = None
    """With `over_limit`: when the limit resets."""


class ErrorAnswer(Value):
    error: ErrorDetail


FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": ErrorAnswer, "description": "The request was refused."},
    "5XX": {"model": ErrorAnswer, "description": "The server could not do it."},
}
"""For OpenAPI."""
_ANSWERS: Mapping[type[Exception], tuple[int, str]] = {
    Unauthenticated: (401, "unauthenticated"),
    NotAllowed: (403, "not_allowed"),
    NotFound: (404, "not_found"),
    AlreadySettled: (409, "already_settled"),
    KeyReused: (409, "key_reused"),
    TooLarge: (413, "too_large"),
    InvalidInput: (422, "invalid_input"),
    OverLimit: (429, "over_limit"),
    ThreadcrewError: (503, "unavailable"),
}


def answer_failures_as_json(app: FastAPI) -> None:
    for kind in (ThreadcrewError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _answer)


def readable_refusal(request: Request, error: ThreadcrewError) -> JSONResponse:
    """One that a page of any origin can read, so that whoever embeds the widget learns why."""
    answer = _refusal(request, error)
    answer.headers["Access-Control-Allow-Origin"] = "*"
    return answer


async def _answer(request: Request, error: Exception) -> JSONResponse:
    match error:
        case ThreadcrewError():
            return _refusal(request, error)
        case RequestValidationError():
            return await _answer(request, InvalidInput(_describe(error)))
        case HTTPException(status_code=status):
            message = f"{error.detail}. The routes are described at /docs."
            detail = ErrorDetail(code=HTTPStatus(status).name.lower(), message=message)
            return _json(status, detail, error.headers)
        case _:
            message = "The server failed unexpectedly. Try again; its log has the cause."
            return _json(500, ErrorDetail(code="internal", message=message))


def _refusal(request: Request, error: ThreadcrewError) -> JSONResponse:
    status, code = next(_ANSWERS[kind] for kind in type(error).mro() if kind in _ANSWERS)
    detail, headers = partial(ErrorDetail, code=code, message=str(error)), {}
    match error:
        case Unauthenticated():
            headers["WWW-Authenticate"] = "Bearer"
        case AlreadySettled():
            detail = partial(detail, decision=error.decision)
        case OverLimit():
            seconds = (error.retry_at - datetime.now(UTC)).total_seconds()
            headers["Retry-After"] = str(max(1, math.ceil(seconds)))
            detail = partial(detail, retry_at=error.retry_at)
        case StoreError():
            log.warning("A request was refused. %s", error)
            headers["Retry-After"] = str(STORE_RETRY_SECONDS)
            if not _is_from_the_operator(request):  # The cause names hosts and folders.
                detail = partial(detail, message=STORE_IS_AWAY)
        case _:
            pass
    return _json(status, detail(), headers)


def _is_from_the_operator(request: Request) -> bool:
    caller = getattr(request.state, "caller", None)
    return bool(caller and caller.admin)


def _describe(error: RequestValidationError) -> str:
    """Name each field that is wrong, without echoing what was sent."""
    problems = []
    for problem in error.errors()[:MAX_LISTED_PROBLEMS]:
        field = ".".join(map(str, problem["loc"][1:]))[:MAX_FIELD_CHARACTERS]
        if problem["type"] == "json_invalid":
            return f"{NOT_JSON} It could not be read: {problem['ctx']['error']}."
        if not (field or problem["type"] == "value_error"):
            return NOT_JSON
        problems.append(in_plain_words(field or "The request", problem))
    return " ".join(problems).encode(errors="replace").decode()


def _json(
    status: int, detail: ErrorDetail, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    body = ErrorAnswer(error=detail).model_dump(mode="json", exclude_none=True)
    return JSONResponse(body, status, headers)
