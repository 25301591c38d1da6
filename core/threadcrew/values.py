"""The base of everything that is stored or sent as JSON."""

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    """Immutable, and strict about field names so that a typo is never ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid")
