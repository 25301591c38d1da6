"""The log of a server or a worker: tagged with its conversation, and free of secrets."""

import logging
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from types import TracebackType
from typing import Any

from threadcrew.monitoring.log_formats import JsonFormat, TextFormat
from threadcrew.monitoring.scrubbing import Scrubber
from threadcrew.settings import Settings

OWN_LOGGERS = ("threadcrew", "threadcrew_web", "threadcrew_bots")
_HANDLER_NAME = "threadcrew"

log = logging.getLogger("threadcrew")
_tags: ContextVar[dict[str, object] | None] = ContextVar("log_tags", default=None)


def configure_logging(settings: Settings) -> None:
    """Sends every library's records, warnings and uncaught errors to standard error."""
    handler = logging.StreamHandler()
    handler.name = _HANDLER_NAME
    handler.setFormatter(JsonFormat() if settings.log_format == "json" else TextFormat())
    root = logging.getLogger()
    root.handlers = [*(each for each in root.handlers if each.name != _HANDLER_NAME), handler]

    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    root.setLevel(max(level, logging.WARNING))  # Below that, model clients log whole prompts.
    for name in OWN_LOGGERS:
        logging.getLogger(name).setLevel(level)

    # Scrubbing as a record is made also covers libraries that bring a handler of their own.
    logging.setLogRecordFactory(partial(_scrubbed_record, Scrubber(settings)))
    logging.captureWarnings(True)
    sys.excepthook = _log_uncaught
    threading.excepthook = lambda it: _log_uncaught(it.exc_type, it.exc_value, it.exc_traceback)


@contextmanager
def conversation_context(id: str) -> Iterator[None]:
    """Tags the records of this block, and of the tasks that it starts."""
    outer = _tags.get()
    token = _tags.set(outer if outer and outer["conversation"] == id else {"conversation": id})
    try:
        yield
    finally:
        _tags.reset(token)


def tag_run(run: int) -> None:
    """Adds the run to the tags of the current conversation, once an event has revealed it."""
    if tags := _tags.get():
        tags["run"] = run


def _scrubbed_record(scrub: Scrubber, *args: Any, **kwargs: Any) -> logging.LogRecord:
    record = logging.LogRecord(*args, **kwargs)
    try:
        message = record.getMessage()
    except (TypeError, ValueError, KeyError):  # A faulty log call must not fail its caller.
        message = str(record.msg)
    record.msg, record.args = scrub(message), ()
    if record.exc_info and (error := record.exc_info[1]):
        record.exc_text = scrub("".join(traceback.format_exception(error)).rstrip())
    record.tags = dict(_tags.get() or {})
    return record


def _log_uncaught(
    kind: type[BaseException], error: BaseException | None, _: TracebackType | None
) -> None:
    if not issubclass(kind, KeyboardInterrupt | SystemExit):
        log.critical("An error was not caught.", exc_info=error)
