"""The base of everything that is stored or sent as JSON."""

from pydantic import BaseModel, ConfigDict, Field

INTERNAL = Field(json_schema_extra={"x-internal": True})
"""Annotates a field that is stored and sent, but that no release promises to keep."""


class Value(BaseModel):
    """Immutable, and strict about field names so that a typo is never ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid")
