"""The base of everything that is stored or sent as JSON."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

INTERNAL = Field(json_schema_extra={"x-internal": True})
"""Annotates a field that is stored and sent, but that no release promises to keep."""


def whole_characters(text: str) -> str:
    """JSON lets in half a surrogate pair, which could be neither stored nor sent as UTF-8."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


WholeText = Annotated[str, AfterValidator(whole_characters)]
"""For text from outside that is better mended than refused."""


class Value(BaseModel):
    """Immutable, and strict about field names so that a typo is never ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid")
