"""Builds the sandbox's image on first use: the packages, the office packages, then the runner."""

import io
import tarfile
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import docker
from docker.auth import AuthConfig, load_config
from docker.credentials import StoreError
from docker.errors import APIError, DockerException, NotFound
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


def packages_spec(base: str, requirements: bytes | None = None) -> ImageSpec:
    listed = requirements or shipped.core_lists()[0]
    files = shipped.image_files("Dockerfile") | {"requirements.txt": listed}
    title = f"Building the sandbox image from {base}, once"
    return ImageSpec("threadcrew-packages", base, "Dockerfile", files, title)


def extras_spec(
    base_id: str, requirements: bytes, packages: Sequence[str], system_packages: Sequence[str]
) -> ImageSpec:
    files = shipped.image_files("extras.Dockerfile") | {
        "requirements.txt": requirements,
        "extras.txt": shipped.one_a_line(packages),
        "system-extras.txt": shipped.one_a_line(system_packages),
    }
    title = f"Adding {', '.join([*system_packages, *packages])} to the sandbox image, once"
    remedy = "Check the packages' names, and that the engine can reach a package index."
    return ImageSpec("threadcrew-extras", base_id, "extras.Dockerfile", files, title, remedy)


def office_spec(base_id: str) -> ImageSpec:
    files = shipped.image_files("office.Dockerfile") | shipped.office_files()
    remedy = "Check that the engine can reach a package index, and has 1 GB of disk free."
    title = shipped.OFFICE_TITLE
    return ImageSpec("threadcrew-office", base_id, "office.Dockerfile", files, title, remedy)


def runner_spec(base_id: str) -> ImageSpec:
    files = shipped.image_files("runner.Dockerfile") | shipped.guest_files()
    title = "Adding the runner to the sandbox image"
    return ImageSpec("threadcrew-sandbox", base_id, "runner.Dockerfile", files, title)


class ImageBuilder:
    def __init__(
        self,
        api: docker.APIClient,
        settings: Settings,
        progress: Progress,
        *,
        in_background: bool = False,
    ) -> None:
        self._api = api
        self._settings = settings
        self._progress = progress
        self._in_background = in_background
        self._wants_office = shipped.wants_office(settings)
        self.is_up_to_date = False

    def sandbox_image(self) -> str:
        """With the best packages that the engine has. They are built only if it has none."""
        current, *earlier = shipped.core_lists()
        latest = self._core(current, self._existing)
        found = (self._core(each, self._existing) for each in earlier)
        core = latest or next(filter(None, found), None)
        if core is None:
            core = latest = self._core(current, self._build_once)
        assert core
        office = self._existing(office_spec(core)) if self._wants_office else None
        self.is_up_to_date = core == latest and bool(office) == self._wants_office
        return self._build_once(runner_spec(office or core))

    def upgrade(self) -> None:
        core = self._core(shipped.core_lists()[0], self._build_once)
        assert core
        office = self._build_once(office_spec(core)) if self._wants_office else None
        self._build_once(runner_spec(office or core))

    def _core(self, requirements: bytes, get: Callable[[ImageSpec], str | None]) -> str | None:
        """The packages that a sandbox cannot do without, and the operator's."""
        if ready := self._settings.sandbox_image:
            image: str | None = self._id_of(ready) or self._pull(ready)
        else:
            image = get(packages_spec(self._settings.sandbox_base_image, requirements))
        extras = self._settings.sandbox_packages, self._settings.sandbox_system_packages
        return get(extras_spec(image, requirements, *extras)) if image and any(extras) else image

    def _existing(self, spec: ImageSpec) -> str | None:
        return self._id_of(spec.tag)

    def _build_once(self, spec: ImageSpec) -> str:
        if image := self._id_of(spec.tag):
            return image
        with FileLock(self._settings.cache_dir.expanduser() / "sandbox" / f"{spec.name}.lock"):
            if not self._id_of(spec.tag):
                with self._progress.task(spec.title):
                    self._despite_helpers(lambda: self._build(spec))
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
            container_limits={"cpushares": 2} if self._in_background else None,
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
                self._despite_helpers(lambda: self._api.pull(name))
        except APIError as error:
            cause = str(error.explanation)
        if image := self._id_of(name):
            return image
        raise SandboxError(
            f"The image {name} is not on the engine and could not be pulled ({cause}). "
            "Correct THREADCREW_SANDBOX_IMAGE, or unset it to have an image built."
        )

    def _despite_helpers(self, ask_engine: Callable[[], object]) -> None:
        """The SDK asks every credential helper, though a public image needs none."""
        try:
            ask_engine()
        except (StoreError, DockerException) as error:
            cause = error if isinstance(error, StoreError) else error.__cause__
            if not isinstance(cause, StoreError):
                raise
            self._progress.warn(
                f"A credential helper in Docker's config.json failed ({cause}), so none is used. "
                "For a private image, run `docker pull` first."
            )
            # With no entry at all, the SDK would read the file again.
            auths = {"registry.invalid": {}, **load_config().auths}
            self._api._auth_configs = AuthConfig({"auths": auths})  # type: ignore[attr-defined]
            ask_engine()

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
