import os
import uuid
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from pathlib import Path
from textwrap import dedent

import pytest
import pytest_asyncio

from tests.support.services import SHARED_CACHE_DIR, unavailable
from threadcrew.progress import Progress
from threadcrew.sandbox.choose import open_sandbox
from threadcrew.sandbox.interface import Job, SandboxPolicy
from threadcrew.settings import Settings


@pytest.fixture(autouse=True)
def no_docker_contexts(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path / "docker-config"))


@pytest.fixture
def no_idle_preloading():
    """Here it is part of what is tested."""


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


@pytest.fixture
async def opened():
    """Opens sandboxes with settings of a test's own, and closes them afterwards."""
    async with AsyncExitStack() as stack:

        def open_with(settings, progress=None, upgrade="first", **changes):
            sandbox = open_sandbox(
                settings.model_copy(update=changes), progress or Progress(), upgrade
            )
            stack.push_async_callback(sandbox.close)
            return sandbox

        yield open_with


@pytest.fixture(scope="module", params=["bubblewrap", "docker"])
def backend(request):
    return request.param


@pytest.fixture(scope="module")
def has_office():
    return bool(os.environ.get("WHOLE_CONTRACT"))


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def sandbox(request, backend, has_office):
    """For modules that are marked to share an event loop. It too stands for both sandboxes."""
    with pytest.MonkeyPatch.context() as patch:
        if backend == "docker":
            for name, value in request.getfixturevalue("docker_engine").environment.items():
                patch.setenv(name, value)
        else:
            request.getfixturevalue("bubblewrap_cache")
        settings = Settings(
            _env_file=None,
            sandbox=backend,
            cache_dir=SHARED_CACHE_DIR,
            sandbox_office=has_office,
            sandbox_spares=0,
            sandbox_private_addresses=["127.0.0.1"],
        )
        sandbox = open_sandbox(settings, Progress(), "or_fail")
        await sandbox.prepare()
    yield sandbox
    await sandbox.close()


@pytest.fixture
def run(sandbox):
    """All in one conversation, so the contract has to hold in a sandbox that has been used."""

    def run(command, files=None, *, show_value=False, package_index=None, **policy):
        files = {path: as_bytes(content) for path, content in (files or {}).items()}
        job = Job(tuple(command), files, SandboxPolicy(**policy), "contract")
        return sandbox.run(replace(job, show_value=show_value, package_index=package_index))

    return run


def as_bytes(content):
    return dedent(content).encode() if isinstance(content, str) else content


@pytest.fixture
def python(run):
    return lambda code, files=None, **options: run(
        ("python", "main.py"), {"main.py": code, **(files or {})}, **options
    )


@pytest.fixture
def bash(run):
    return lambda script, files=None, **options: run(("bash", "-c", script), files, **options)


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
        self.notes, self.warnings = [], []

    def warn(self, text):
        self.warnings.append(text)

    def note(self, text):
        self.notes.append(text)


@pytest.fixture
def progress():
    return RecordedProgress()
