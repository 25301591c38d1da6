"""The databases that agents may query. docs/databases.md lists these."""

from pydantic import BaseModel, Field, PositiveInt, SecretStr, field_validator

from threadcrew.settings.types import Amount
from threadcrew.values import Value


class Database(Value):
    url: SecretStr
    description: str = Field(default="", max_length=1000)
    max_rows: PositiveInt = 200_000
    timeout: Amount = Field(default=60, le=3600)

    @field_validator("url")
    @classmethod
    def _is_of_a_known_kind(cls, url: SecretStr) -> SecretStr:
        if not url.get_secret_value().startswith(("postgresql://", "postgres://", "sqlite:///")):
            raise ValueError("write postgresql://USER:PASSWORD@HOST/NAME, or sqlite:///PATH.")
        return url


class DatabaseSettings(BaseModel):
    databases: dict[str, Database] = {}
