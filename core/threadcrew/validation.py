"""What readers of files and requests need from pydantic: fields' types, and errors in words."""

from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic_core import ErrorDetails

WHOLE_NUMBER = "must be a whole number, in digits alone, such as 2000."
NUMBER = "must be a number, with no unit and a point for decimals, such as 1.5."
TRUE_OR_FALSE = "must be true or false."

_BY_ERROR_TYPE = {
    "missing": "is missing. Add it.",
    "extra_forbidden": "is not a known key. Correct it or remove it.",
    "greater_than": "must be more than {gt:g}.",
    "greater_than_equal": "must be at least {ge:g}.",
    "less_than_equal": "must be at most {le:,.0f}.",
    "too_short": "must not be empty.",
    "too_long": "has {actual_length} entries, and the limit is {max_length}.",
    "string_too_short": "must not be empty.",
    "string_too_long": "is over the limit of {max_length:,} characters. Shorten it.",
    "string_pattern_mismatch": "must be one line of text, without any of < > @ :",
    "string_type": "must be text. Put it in quotes.",
    "path_type": "must be a path. Put it in quotes.",
    "string_unicode": "is not valid Unicode. Send it as UTF-8.",
    "literal_error": "must be {expected}.",
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), WHOLE_NUMBER),
    **dict.fromkeys(("float_type", "float_parsing", "finite_number"), NUMBER),
    **dict.fromkeys(("bool_type", "bool_parsing"), TRUE_OR_FALSE),
    **dict.fromkeys(("tuple_type", "list_type"), 'must be a list, such as ["a", "b"].'),
    **dict.fromkeys(
        ("dict_type", "model_type", "model_attributes_type"), "must hold keys and their values."
    ),
    **dict.fromkeys(
        ("datetime_type", "datetime_parsing", "datetime_from_date_parsing"),
        "must be a date or a time, such as 2030-01-31 or 2030-01-31T09:00:00Z.",
    ),
}


def in_plain_words(subject: str, error: ErrorDetails) -> str:
    """The error as a sentence about the subject. It never quotes the value: that may be secret."""
    context = error.get("ctx", {})
    if error["type"] == "value_error":
        return f"{subject}: {context['error']}"
    if wording := _BY_ERROR_TYPE.get(error["type"]):
        return f"{subject} {wording.format(**context)}"
    return f"{subject}: {error['msg']}."


def is_optional(annotation: Any) -> bool:
    return NoneType in get_args(annotation)


def bare(annotation: Any) -> Any:
    """The type without its constraints and its `| None`."""
    if get_origin(annotation) is Annotated:
        return bare(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        first, *others = (each for each in get_args(annotation) if each is not NoneType)
        return annotation if others else bare(first)
    return annotation
