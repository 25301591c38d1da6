import os
import uuid
from contextlib import suppress
from pathlib import Path
from textwrap import dedent

import pytest

from tests.support.services import SHARED_CACHE_DIR, unavailable
from threadcrew.progress import Progress
from threadcrew.sandbox.choose import open_sandbox
from threadcrew.sandbox.interface import Job, SandboxPolicy
from threadcrew.settings import Settings


@pytest.fixture(autouse=True)
def no_docker_contexts(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path / "docker-config"))


@pytest.fixture
def docker_settings(docker_engine, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", docker_engine.host)
    return Settings(
        sandbox="docker", sandbox_base_image=docker_engine.base_image, cache_dir=SHARED_CACHE_DIR
    )


@pytest.fixture
def bubblewrap_settings(bubblewrap_cache):
    return Settings(sandbox="bubblewrap", cache_dir=bubblewrap_cache)


@pytest.fixture(params=["bubblewrap", "docker"])
def settings(request):
    """Whatever uses this is part of the contract, and runs against both sandboxes."""
    return request.getfixturevalue(f"{request.param}_settings")


@pytest.fixture(scope="session")
def prepared_sandboxes():
    return {}


@pytest.fixture
async def sandbox(settings, prepared_sandboxes):
    if settings.sandbox not in prepared_sandboxes:
        opened = open_sandbox(settings, Progress())
        await opened.prepare()
        prepared_sandboxes[settings.sandbox] = opened
    return prepared_sandboxes[settings.sandbox]


@pytest.fixture
def python(sandbox):
    def run(code, files=None, **policy):
        files = {"main.py": dedent(code).encode(), **(files or {})}
        return sandbox.run(Job(("python", "main.py"), files, SandboxPolicy(**policy)))

    return run


@pytest.fixture
def bash(sandbox):
    def run(script, files=None, **policy):
        return sandbox.run(Job(("bash", "-c", script), files or {}, SandboxPolicy(**policy)))

    return run


class Sleeper:
    """A command that never ends, and that the host can pick out among its processes."""

    def __init__(self):
        self._name = f"sleeper-{uuid.uuid4().hex}"
        self.command = f"(exec -a {self._name} sleep 600)"

    def is_alive(self):
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (process / "cmdline").read_bytes().startswith(os.fsencode(self._name)):
                    return True
        return False


@pytest.fixture
def sleeper():
    if not Path("/proc/self").exists():
        unavailable("Seeing a sandbox's processes from outside needs Linux.")
    return Sleeper()


class RecordedProgress(Progress):
    def __init__(self):
        self.notes = []

    def note(self, text):
        self.notes.append(text)


@pytest.fixture
def progress():
    return RecordedProgress()
