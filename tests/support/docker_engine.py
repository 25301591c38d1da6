"""A real Docker engine for tests: the one that DOCKER_HOST names, or else a private one.

A private engine has no bridge and pulls nothing. Its base image is made from this machine's apt
sources and trusts this machine's certificates, so the product's own Dockerfile builds unchanged.
"""

import fcntl
import hashlib
import itertools
import os
import platform
import shutil
import ssl
import subprocess
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import docker
import pytest
from docker.errors import DockerException
from filelock import FileLock, Timeout

from tests.support.services import SHARED_CACHE_DIR, require, unavailable
from threadcrew.progress import Progress
from threadcrew.sandbox.docker.image import ImageBuilder, office_spec, packages_spec
from threadcrew.settings import Settings

# Read on import, before any test points the variable at a socket that does not exist.
NAMED_HOST = os.environ.get("DOCKER_HOST")
NAMED_BASE_IMAGE = os.environ.get("THREADCREW_SANDBOX_BASE_IMAGE")
IMAGES = SHARED_CACHE_DIR / "images"
CA_BUNDLE_IN_IMAGE = "/etc/ssl/certs/ca-certificates.crt"


@dataclass(frozen=True)
class DockerEngine:
    host: str
    base_image: str

    @property
    def environment(self) -> dict[str, str]:
        """What makes Threadcrew use this engine, in this process or in another."""
        return {
            "DOCKER_HOST": self.host,
            "THREADCREW_SANDBOX": "docker",
            "THREADCREW_SANDBOX_BASE_IMAGE": self.base_image,
        }

    def client(self) -> closing[docker.DockerClient]:
        return closing(docker.from_env(environment={**os.environ, "DOCKER_HOST": self.host}))

    def answers(self) -> bool:
        try:
            with self.client() as client:
                return client.ping()
        except (DockerException, OSError):
            return False


@pytest.fixture(scope="session")
def docker_engine() -> Iterator[DockerEngine]:
    """An engine on which the sandbox's image is already built."""
    require("Docker")
    if NAMED_HOST:
        engine = DockerEngine(NAMED_HOST, NAMED_BASE_IMAGE or Settings().sandbox_base_image)
        if not engine.answers():
            unavailable(f"No Docker engine answers at {NAMED_HOST}, which DOCKER_HOST names.")
        _build_sandbox_image(engine)
        yield engine
        return

    missing = [name for name in ("dockerd", "mmdebstrap") if not shutil.which(name)]
    if missing or os.geteuid() != 0:
        unavailable("Set DOCKER_HOST, or be root with docker.io, tini and mmdebstrap installed.")
    with _shared_engine() as engine:
        yield engine


@contextmanager
def _shared_engine() -> Iterator[DockerEngine]:
    """One for all of a run's xdist workers. Whoever starts it stays until the others have left."""
    run = os.environ.get("PYTEST_XDIST_TESTRUNUID", uuid.uuid4().hex)[:12]
    folder = Path(f"/tmp/engine-{run}")  # A socket's path is short.
    engine = DockerEngine(f"unix://{folder}/docker.sock", _base_image_name())
    starting = FileLock(IMAGES / "starting")
    with ExitStack() as stack:
        with starting:
            is_ours = not folder.exists()
            if is_ours:
                data = stack.enter_context(_data_folder())
                stack.enter_context(_private_engine(engine, folder, data))
                _reset_images(engine)
            users = stack.enter_context((folder / "users").open("w"))
            fcntl.flock(users, fcntl.LOCK_SH)
        try:
            yield engine
        finally:
            while is_ours:
                with starting, suppress(BlockingIOError):
                    fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    stack.close()
                    break
                time.sleep(0.2)


@contextmanager
def _private_engine(engine: DockerEngine, folder: Path, data: Path) -> Iterator[None]:
    folder.mkdir(mode=0o711)
    (folder / "daemon.json").write_text("{}")
    command = [
        *("setpriv", "--pdeathsig", "TERM", "dockerd", f"--host={engine.host}"),
        *(f"--data-root={data}", f"--exec-root={folder}/exec", f"--pidfile={folder}/pid"),
        *(f"--config-file={folder}/daemon.json", f"--containerd-namespace=tests-{os.getpid()}"),
        *("--bridge=none", "--iptables=false", "--ip-forward=false", "--ip-masq=false"),
    ]
    with (folder / "log").open("wb") as log:
        # In a mount namespace of its own, the engine's mounts end with it.
        daemon = subprocess.Popen(["unshare", "--mount", *command], stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 90
        while not engine.answers():
            if daemon.poll() is not None or time.monotonic() > deadline:
                unavailable(f"dockerd did not start: {(folder / 'log').read_text()[-1000:]}")
            time.sleep(0.2)
        yield
    finally:
        daemon.terminate()
        daemon.wait(60)
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _data_folder() -> Iterator[Path]:
    """It outlives the run, with its images. Runs that overlap each get one of their own."""
    for number in itertools.count():
        lock = FileLock(IMAGES / f"engine-{number}.lock", blocking=False)
        with suppress(Timeout):
            lock.acquire()
            break
    try:
        yield IMAGES / f"engine-{number}"
    finally:
        lock.release()


def _reset_images(engine: DockerEngine) -> None:
    """Keeps only the slow images, so that no test finds its work done by an earlier run."""
    kept = {engine.base_image, packages_spec(engine.base_image).tag}
    with engine.client() as client:
        for packages in client.images.list(packages_spec(engine.base_image).tag):
            kept.add(office_spec(packages.id).tag)
        for container in client.containers.list(all=True):
            container.remove(force=True)
        tags = {tag for image in client.images.list() for tag in image.tags}
        for tag in tags - kept:
            client.images.remove(tag, force=True)
        client.images.prune()
        if engine.base_image not in tags:
            _import_base_image(client, engine.base_image)
    _build_sandbox_image(engine)


def _build_sandbox_image(engine: DockerEngine) -> None:
    settings = Settings(
        cache_dir=SHARED_CACHE_DIR, sandbox_image=None, sandbox_base_image=engine.base_image
    )
    with engine.client() as client:
        ImageBuilder(client.api, settings, Progress()).upgrade()


def _import_base_image(client: docker.DockerClient, name: str) -> None:
    repository, tag = name.split(":")
    archive = IMAGES / f"base-{tag}.tar"
    if not archive.exists():
        system = platform.freedesktop_os_release()
        sources = [f"/etc/apt/sources.list.d/{system['ID']}.sources", "/etc/apt/sources.list"]
        partial = IMAGES / "base.partial.tar"
        command = [
            *("mmdebstrap", "--variant=minbase", "--include=python3-venv,ca-certificates"),
            f"--customize-hook=upload {_ca_bundle()} {CA_BUNDLE_IN_IMAGE}",
            *(system["VERSION_CODENAME"], partial),
            next(source for source in sources if Path(source).exists()),
        ]
        subprocess.run(command, check=True, stdin=subprocess.DEVNULL)
        partial.rename(archive)
    variables = f"ENV PATH=/usr/local/bin:/usr/bin:/bin PIP_CERT={CA_BUNDLE_IN_IMAGE}"
    client.api.import_image_from_file(str(archive), repository, tag, changes=[variables])


def _base_image_name() -> str:
    return f"threadcrew-test-base:{hashlib.sha256(_ca_bundle().read_bytes()).hexdigest()[:12]}"


def _ca_bundle() -> Path:
    default = ssl.get_default_verify_paths().cafile or CA_BUNDLE_IN_IMAGE
    return Path(os.environ.get("PIP_CERT", default))
