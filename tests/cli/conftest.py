import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.providers import OpenAIServer
from threadcrew.cli import main

THREADCREW = str(Path(sys.executable).with_name("threadcrew"))


@pytest.fixture
def provider(sandbox_settings, monkeypatch):
    """A model server, with the environment set up to use it and a real sandbox."""
    with OpenAIServer() as server:
        settings = {f"THREADCREW_{name.upper()}": str(v) for name, v in sandbox_settings.items()}
        for name, value in (settings | server.environment).items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def capable(provider, monkeypatch):
    """The same server, with a window in which its model works in steps."""
    monkeypatch.setenv("THREADCREW_MODEL_CONTEXT_WINDOW", "100000")
    return provider


@pytest.fixture
def threadcrew(capfd, monkeypatch):
    """Runs the command in this process, which spares each test the start of an interpreter."""

    def run(*arguments, typed=None):
        monkeypatch.setattr(sys, "argv", ["threadcrew", *map(str, arguments)])
        keyboard, terminal = os.openpty()
        os.write(keyboard, (typed or "").encode() + b"\x04")
        with os.fdopen(terminal) as tty, Path(os.devnull).open() as nothing:
            monkeypatch.setattr(sys, "stdin", nothing if typed is None else tty)
            with pytest.raises(SystemExit) as exit:
                main()
        os.close(keyboard)
        return subprocess.CompletedProcess(arguments, exit.value.code, *capfd.readouterr())

    return run
