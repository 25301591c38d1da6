"""The two shapes of a log record. In neither can a record's content begin another record."""

import json
import logging
import re
from datetime import UTC, datetime

_CONTINUATION = "\n    | "
_PLAIN_WORD = re.compile(r"[\w.:/@+-]+", re.ASCII)


class JsonFormat(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": _time(record),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **_fields(record),
        }
        if record.exc_text:
            entry["exception"] = record.exc_text
        return json.dumps(entry, default=str)


class TextFormat(logging.Formatter):
    """Only a record's first line starts at the margin."""

    def format(self, record: logging.LogRecord) -> str:
        first, *rest = record.getMessage().split("\n")
        fields = (f"{name}={_quoted(value)}" for name, value in _fields(record).items())
        heading = " ".join([_time(record), record.levelname, f"{record.name}:", first, *fields])
        traceback = record.exc_text.split("\n") if record.exc_text else []
        return _CONTINUATION.join(map(_printable, [heading, *rest, *traceback]))


def _time(record: logging.LogRecord) -> str:
    moment = datetime.fromtimestamp(record.created, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _fields(record: logging.LogRecord) -> dict[str, object]:
    fields = {**getattr(record, "tags", {}), **getattr(record, "facts", {})}
    return {name: value for name, value in fields.items() if value is not None}


def _quoted(value: object) -> str:
    return value if isinstance(value, str) and _PLAIN_WORD.fullmatch(value) else json.dumps(value)


def _printable(line: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)
