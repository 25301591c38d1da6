"""Every failure leaves in one shape: `{"error": {"code", "message"}}`."""

from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from threadcrew.errors import (
    AlreadySettled,
    InvalidInput,
    NotAllowed,
    NotFound,
    ThreadcrewError,
    TooLarge,
)
from threadcrew.values import Value

MAX_LISTED_PROBLEMS = 5


class Unauthenticated(ThreadcrewError):
    """The request has no token, or one that is not accepted."""


class ErrorDetail(Value):
    code: str
    message: str
    decision: str | None = None
    """With `already_settled`: how it was settled."""


class ErrorAnswer(Value):
    error: ErrorDetail


_ANSWERS: Mapping[type[Exception], tuple[int, str]] = {
    Unauthenticated: (401, "unauthenticated"),
    NotAllowed: (403, "not_allowed"),
    NotFound: (404, "not_found"),
    AlreadySettled: (409, "already_settled"),
    TooLarge: (413, "too_large"),
    InvalidInput: (422, "invalid_input"),
    ThreadcrewError: (503, "unavailable"),
}


def answer_failures_as_json(app: FastAPI) -> None:
    for kind in (ThreadcrewError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> JSONResponse:
    match error:
        case ThreadcrewError():
            status, code = next(_ANSWERS[kind] for kind in type(error).mro() if kind in _ANSWERS)
            decision = error.decision if isinstance(error, AlreadySettled) else None
            detail = ErrorDetail(code=code, message=str(error), decision=decision)
            return _json(status, detail, {"WWW-Authenticate": "Bearer"} if status == 401 else None)
        case RequestValidationError():
            return await _answer(request, InvalidInput(_describe(error)))
        case HTTPException(status_code=status):
            message = f"{error.detail}. The routes are described at /openapi.json."
            detail = ErrorDetail(code=HTTPStatus(status).name.lower(), message=message)
            return _json(status, detail, error.headers)
        case _:
            message = "The server failed unexpectedly. Try again; its log has the cause."
            return _json(500, ErrorDetail(code="internal", message=message))


def _describe(error: RequestValidationError) -> str:
    """Name each field that is wrong, without echoing what was sent."""
    problems = []
    for problem in error.errors()[:MAX_LISTED_PROBLEMS]:
        if problem["type"] == "json_invalid" or tuple(problem["loc"]) == ("body",):
            return "The body must be a JSON object, sent with `Content-Type: application/json`."
        problems.append(f"{'.'.join(map(str, problem['loc'][1:]))}: {problem['msg']}.")
    return " ".join(problems).encode(errors="replace").decode()


def _json(
    status: int, detail: ErrorDetail, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    return JSONResponse(ErrorAnswer(error=detail).model_dump(exclude_none=True), status, headers)
