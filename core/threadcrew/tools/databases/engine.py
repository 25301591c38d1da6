"""What every kind of database can do. A failure is an InvalidInput that a model may read."""

import logging
import re
from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from threadcrew.errors import InvalidInput
from threadcrew.redaction import redact
from threadcrew.settings.databases import Database
from threadcrew.tools.databases.catalogue import Table

log = logging.getLogger(__name__)

Rows = Generator[Sequence[Any]]
"""The columns' names, and then the rows."""

CONNECT_SECONDS = 10
READ_ONLY = "The database is read-only here. Send one SELECT statement."


@dataclass(frozen=True)
class Engine(ABC):
    dialect: ClassVar[str]
    name: str
    database: Database

    @abstractmethod
    def rows(self, sql: str) -> Rows: ...

    @abstractmethod
    def tables(self) -> Sequence[Table]:
        """Those that its user may read."""

    @abstractmethod
    def risk(self) -> str | None:
        """What a query could do here besides reading."""

    def _all(self, sql: str) -> Sequence[Sequence[Any]]:
        return list(self.rows(sql))[1:]

    def _unreachable(self, error: Exception) -> InvalidInput:
        """The driver's own words name the host, the user or the path, and may quote the address."""
        password = re.findall(r"^[^:]*://[^:/]*:(.+)@", self.database.url.get_secret_value())
        cause = redact(str(error), password)
        log.warning("The database %s cannot be reached. %s", self.name, cause)
        return InvalidInput(
            f"The database {self.name!r} cannot be reached. Its operator should check "
            f"databases.{self.name}.url, and the server's log has the cause."
        )

    def _too_slow(self) -> InvalidInput:
        limit = self.database.timeout
        return InvalidInput(f"The query was stopped at the limit of {limit:g} s. Make it narrower.")
