"""Logging is the whole process's, so each case is a small program of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

SECRETS = {
    "THREADCREW_ADMIN_TOKEN": 'admin-"token"-0123',
    "THREADCREW_MODEL_API_KEY": "model-key-0123",
    "OPENAI_API_KEY": "provider-key-0123",
    "TRACKER_LOGIN": "tracker-login-0123",
}
REDIS_PASSWORD = "redis/password-0123"
SAVED_KEY = "saved-key-0123"
OTHER_SETTINGS = {
    "THREADCREW_REDIS_URL": "redis://:redis%2Fpassword-0123@127.0.0.1:1",
    "THREADCREW_MCP_SERVERS": '{"tracker": {"command": "x", "env": {"A": "${TRACKER_LOGIN}"}}}',
    "THREADCREW_LOG_LEVEL": "debug",
    "LEAK": " ".join(
        [*SECRETS.values(), REDIS_PASSWORD, SAVED_KEY, "amqp://guest:short@127.0.0.1"]
    ),
}
PROGRAM = r"""
import asyncio, logging, os, threading, warnings
from threadcrew.monitoring.logs import configure_logging, conversation_context
from threadcrew.settings import Settings
from threadcrew.teams.people import Person

configure_logging(Settings())
configure_logging(Settings())
ours, theirs = logging.getLogger("threadcrew.example"), logging.getLogger("library")
leak = os.environ["LEAK"]

def fail():
    raise RuntimeError(leak)

async def work(id):
    with conversation_context(id):
        await asyncio.sleep(0)
        ours.debug("Working on %s", id)

async def main():
    await asyncio.gather(work("first"), work("second"))
    ours.info("Idle")

asyncio.run(main())
ours.info("Forged: %s", "x\n2030-01-01T00:00:00.000Z INFO a: b\r2030\u20282030\x1b[2K")
ours.info("Too few: %s %s", 1)
theirs.info("A prompt")
theirs.warning("Library: %s", leak)
warnings.warn(leak)
try:
    Person(id=["A private message"], name="")
except ValueError:
    ours.exception("Rejected")

loner = logging.getLogger("loner")
loner.propagate = False
loner.addHandler(logging.FileHandler("loner.log"))
loner.error(leak, exc_info=RuntimeError(leak))

thread = threading.Thread(target=fail)
thread.start()
thread.join()
fail()
"""


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    (folder / "program.py").write_text(PROGRAM)
    (folder / ".env").write_text(f"GEMINI_API_KEY={SAVED_KEY}")

    def run(log_format):
        environment = os.environ | SECRETS | OTHER_SETTINGS | {"THREADCREW_LOG_FORMAT": log_format}
        command = [sys.executable, "program.py"]
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True).stderr

    logs = {log_format: run(log_format).decode() for log_format in ("text", "json")}
    return logs | {"own handler": Path(folder, "loner.log").read_text()}


@pytest.fixture(scope="module")
def records(printed):
    return [json.loads(line) for line in printed["json"].splitlines()]


@pytest.mark.parametrize("log", ["text", "json", "own handler"])
def test_no_secret_is_logged(printed, log):
    assert "RuntimeError: [redacted] [redacted]" in printed[log]
    assert "0123" not in printed[log] and "short@" not in printed[log]


def test_a_record_carries_its_own_tasks_conversation(records):
    assert [(each["message"], each.get("conversation")) for each in records[:3]] == [
        ("Working on first", "first"),
        ("Working on second", "second"),
        ("Idle", None),
    ]
    assert records[0].keys() == {"time", "level", "logger", "message", "conversation"}


def test_text_cannot_begin_a_line_or_steer_a_terminal(printed, records):
    lines = printed["text"].splitlines()
    headings = [line for line in lines if not line.startswith("    | ")]
    assert len(headings) == len(records)
    assert headings[0].endswith(" DEBUG threadcrew.example: Working on first conversation=first")
    assert all(line.isprintable() for line in lines)


def test_other_libraries_are_heard_only_from_warnings_up(records):
    assert [each["level"] for each in records if each["logger"] == "library"] == ["warning"]


def test_warnings_and_uncaught_errors_are_records_too(records):
    assert "py.warnings" in [each["logger"] for each in records]
    uncaught = [each["exception"] for each in records if each["level"] == "critical"]
    assert len(uncaught) == 2 and all("in fail" in each for each in uncaught)


def test_a_validation_error_does_not_quote_its_input(records):
    (rejected,) = (each["exception"] for each in records if each["message"] == "Rejected")
    assert "input_value=[redacted], input_type=list" in rejected


def test_a_faulty_call_is_still_logged(records):
    assert "Too few: %s %s" in [each["message"] for each in records]
