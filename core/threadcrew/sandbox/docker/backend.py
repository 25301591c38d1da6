"""Starts runners in Docker containers."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import docker
from docker.errors import DockerException

from threadcrew.progress import Progress
from threadcrew.sandbox.backend import Channel, Resources
from threadcrew.sandbox.docker import engine
from threadcrew.sandbox.docker.container import Container, remove_never_started
from threadcrew.sandbox.docker.image import ImageBuilder
from threadcrew.settings import Settings
from threadcrew.waiting import uninterrupted

TIDYING_SECONDS = 30.0


class Docker:
    name = "Docker"
    is_up_to_date = False

    def __init__(self, settings: Settings, progress: Progress) -> None:
        self._settings = settings
        self._progress = progress
        self._api: docker.APIClient | None = None
        self._image = ""
        self._is_podman = False
        self._stop_tidying: threading.Event | None = None

    def prepare(self) -> str:
        api = self._api = self._api or engine.connect()
        with engine.failures_named("prepare the sandbox"):
            self._is_podman = podman = engine.is_podman(api)
            description = engine.describe_if_fit(api, self._settings, podman=podman)
            remove_never_started(api)
            builder = ImageBuilder(api, self._settings, self._progress)
            self._image, self.is_up_to_date = builder.sandbox_image(), builder.is_up_to_date
        if self._stop_tidying is None:
            self._stop_tidying = threading.Event()
            threading.Thread(target=_keep_tidy, args=(api, self._stop_tidying), daemon=True).start()
        return description

    def upgrade(self, progress: Progress, *, in_background: bool) -> None:
        assert self._api, "prepare() comes first"
        with engine.failures_named("add packages to the sandbox"):
            ImageBuilder(self._api, self._settings, progress, in_background=in_background).upgrade()

    @asynccontextmanager
    async def start(self, resources: Resources) -> AsyncIterator[Channel]:
        assert self._api, "prepare() comes first"
        container = Container(self._api, self._settings.sandbox_runtime, podman=self._is_podman)
        try:
            # Were it interrupted, the container could appear after we had looked for it.
            await uninterrupted(container.start(self._image, resources))
            yield container
        finally:
            await uninterrupted(container.destroy())

    def close(self) -> None:
        if self._stop_tidying:
            self._stop_tidying.set()
            self._stop_tidying = None
        if self._api:
            self._api.close()


def _keep_tidy(api: docker.APIClient, stop: threading.Event) -> None:
    """A killed worker's successor starts too soon to tell what it left from what others use."""
    while not stop.wait(TIDYING_SECONDS):
        with suppress(DockerException, OSError):
            remove_never_started(api)
