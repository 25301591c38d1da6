"""The audit list, by the page and as a file."""

import csv
import io
from collections.abc import AsyncIterator, Iterable

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse

from threadcrew.crew.audit_list import Row, audit_rows
from threadcrew.crew.catalogue import Catalogue
from threadcrew.text import as_a_cell
from threadcrew.values import Value
from threadcrew_web.access import Caller

PAGE = 50
_COLUMNS = [name for name in Row.model_fields if name != "position"]


class AuditPage(Value):
    rows: list[Row]
    next: str | None


def add_routes(routes: APIRouter, catalogue: Catalogue) -> None:
    @routes.get("/audit")
    async def read_audit(caller: Caller, person: str = "", cursor: str = "") -> AuditPage:
        rows: list[Row] = []
        async for row in audit_rows(catalogue.read_by(caller), person=person, cursor=cursor):
            if len(rows) == PAGE:
                return AuditPage(rows=rows, next=rows[-1].position)
            rows.append(row)
        return AuditPage(rows=rows, next=None)

    @routes.get("/audit.csv")
    async def export_audit(caller: Caller, person: str = "") -> Response:
        lines = _as_csv(audit_rows(catalogue.read_by(caller), person=person))
        headers = {"Content-Disposition": 'attachment; filename="audit.csv"'}
        return StreamingResponse(lines, headers=headers, media_type="text/csv")


async def _as_csv(rows: AsyncIterator[Row]) -> AsyncIterator[str]:
    yield "\ufeff" + _line(_COLUMNS)  # Without the mark, Excel does not read it as UTF-8.
    async for row in rows:
        values = row.model_dump(mode="json")
        yield _line(str(values[name] or "") for name in _COLUMNS)


def _line(texts: Iterable[str]) -> str:
    """Where a spreadsheet splits at semicolons, each of those starts a cell too."""
    cells = (";".join(map(as_a_cell, " ".join(text.split()).split(";"))) for text in texts)
    csv.writer(line := io.StringIO(), quoting=csv.QUOTE_ALL).writerow(cells)
    return line.getvalue()
