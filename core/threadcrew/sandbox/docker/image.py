"""Builds the sandbox's image on first use: the packages, then the runner on top."""

import io
import tarfile
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import docker
from docker.errors import APIError, NotFound
from filelock import FileLock

from threadcrew.progress import Progress
from threadcrew.sandbox import shipped
from threadcrew.sandbox.interface import SandboxError
from threadcrew.sandbox.output import readable
from threadcrew.settings import Settings


@dataclass(frozen=True)
class ImageSpec:
    name: str
    base: str
    dockerfile: str
    files: Mapping[str, bytes]
    title: str
    remedy: str = (
        "Check that the engine can reach its registry and a package index, or set "
        "THREADCREW_SANDBOX_IMAGE to a ready image."
    )

    @property
    def tag(self) -> str:
        return f"{self.name}:{shipped.content_hash(self.files, self.base)}"


def packages_spec(base: str) -> ImageSpec:
    files = shipped.image_files("Dockerfile", "requirements.txt")
    title = f"Building the sandbox image from {base}, once"
    return ImageSpec("threadcrew-packages", base, "Dockerfile", files, title)


def extras_spec(base_id: str, packages: Sequence[str], system_packages: Sequence[str]) -> ImageSpec:
    files = shipped.image_files("extras.Dockerfile", "requirements.txt") | {
        "extras.txt": shipped.one_a_line(packages),
        "system-extras.txt": shipped.one_a_line(system_packages),
    }
    title = f"Adding {', '.join([*system_packages, *packages])} to the sandbox image, once"
    remedy = "Check the packages' names, and that the engine can reach a package index."
    return ImageSpec("threadcrew-extras", base_id, "extras.Dockerfile", files, title, remedy)


def runner_spec(base_id: str) -> ImageSpec:
    files = shipped.image_files("runner.Dockerfile") | shipped.guest_files()
    title = "Adding the runner to the sandbox image"
    return ImageSpec("threadcrew-sandbox", base_id, "runner.Dockerfile", files, title)


class ImageBuilder:
    def __init__(self, api: docker.APIClient, settings: Settings, progress: Progress) -> None:
        self._api = api
        self._settings = settings
        self._progress = progress

    def sandbox_image(self) -> str:
        if ready := self._settings.sandbox_image:
            packages = self._id_of(ready) or self._pull(ready)
        else:
            packages = self._build_once(packages_spec(self._settings.sandbox_base_image))
        extras = self._settings.sandbox_packages, self._settings.sandbox_system_packages
        if any(extras):
            packages = self._build_once(extras_spec(packages, *extras))
        return self._build_once(runner_spec(packages))

    def _build_once(self, spec: ImageSpec) -> str:
        if image := self._id_of(spec.tag):
            return image
        with FileLock(self._settings.cache_dir.expanduser() / "sandbox" / "image.lock"):
            if not self._id_of(spec.tag):
                with self._progress.task(spec.title):
                    self._build(spec)
        return self._id_of(spec.tag) or spec.tag

    def _build(self, spec: ImageSpec) -> None:
        recent: deque[str] = deque(maxlen=3)
        for message in self._api.build(
            fileobj=_archive(spec.files),
            custom_context=True,
            dockerfile=spec.dockerfile,
            tag=spec.tag,
            buildargs={"BASE_IMAGE": spec.base},
            # An engine that was started without a bridge has no other way to the packages.
            network_mode=None if self._api.networks(names=["bridge"]) else "host",
            rm=True,
            forcerm=True,
            decode=True,
        ):
            if "error" in message:
                cause = " ".join([*recent, message["error"][:200]])
                raise SandboxError(f"The image could not be built ({cause}). {spec.remedy}")
            recent.extend(readable(message.get("stream", "").encode()).strip()[-300:].splitlines())

    def _pull(self, name: str) -> str:
        cause = "the download failed"
        try:
            with self._progress.task(f"Downloading the sandbox image {name}"):
                self._api.pull(name)
        except APIError as error:
            cause = str(error.explanation)
        if image := self._id_of(name):
            return image
        raise SandboxError(
            f"The image {name} is not on the engine and could not be pulled ({cause}). "
            "Correct THREADCREW_SANDBOX_IMAGE, or unset it to have an image built."
        )

    def _id_of(self, name: str) -> str | None:
        try:
            return str(self._api.inspect_image(name)["Id"])  # type: ignore[no-untyped-call]
        except NotFound:
            return None


def _archive(files: Mapping[str, bytes]) -> io.BytesIO:
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(content), shipped.mode_of(content)
            tar.addfile(entry, io.BytesIO(content))
    archive.seek(0)
    return archive
