"""Where files are kept, if not with the rest. docs/data.md lists these."""

import re
from typing import Self

from pydantic import SecretStr, field_validator, model_validator

from threadcrew.values import Value


class FileStore(Value):
    url: str
    endpoint: str | None = None
    region: str | None = None
    access_key_id: str | None = None
    secret_access_key: SecretStr | None = None

    @field_validator("url")
    @classmethod
    def _names_a_bucket(cls, url: str) -> str:
        if not re.fullmatch(r"s3://[a-z0-9][a-z0-9._-]*(/[\w.-]+)*/?", url):
            raise ValueError("write it as s3://BUCKET or s3://BUCKET/FOLDER.")
        return url.removesuffix("/")

    @field_validator("endpoint")
    @classmethod
    def _is_a_plain_address(cls, endpoint: str | None) -> str | None:
        if endpoint and not re.fullmatch(r"https?://[^\s@?#]+", endpoint):
            raise ValueError("write an address such as https://s3.example.com, with no password.")
        return endpoint and endpoint.removesuffix("/")

    @model_validator(mode="after")
    def _has_both_halves_of_a_key(self) -> Self:
        if bool(self.access_key_id) != bool(self.secret_access_key):
            raise ValueError("give both access_key_id and secret_access_key, or neither.")
        return self
