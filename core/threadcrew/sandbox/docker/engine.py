"""Reaches a Docker engine, and makes sure that it can enforce the limits."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import docker
from docker.errors import APIError, DockerException

from threadcrew.sandbox.interface import SandboxError
from threadcrew.settings import Settings
from threadcrew.text import suggestion

_LIMITS = {"memory": "memory", "cpu": "CPU", "pids": "processes"}


def connect() -> docker.APIClient:
    """Follows DOCKER_HOST, or else the current Docker context."""
    try:
        api: docker.APIClient = docker.from_env().api
    except (DockerException, OSError) as error:
        if "Permission denied" in str(error):
            raise SandboxError(
                "This user may not use the engine. Run `sudo usermod -aG docker $USER` and "
                "sign in again. Under Compose, set DOCKER_GID to the socket's group as this "
                "container sees it, which for a rootless engine is not the host's number."
            ) from error
        raise SandboxError(
            f"No engine answers ({_root_cause(error)}). Install and start Docker Engine, "
            "Docker Desktop or Colima, or point DOCKER_HOST at a running engine."
        ) from error
    return api


def is_podman(api: docker.APIClient) -> bool:
    return any("Podman" in part["Name"] for part in api.version().get("Components", ()))


def describe_if_fit(api: docker.APIClient, settings: Settings, *, podman: bool) -> str:
    if podman and settings.sandbox != "docker":
        raise SandboxError(
            "The engine is Podman, which lets code make user namespaces and so reach more of the "
            "kernel than Docker or bubblewrap do. To use it all the same, set "
            "THREADCREW_SANDBOX=docker."
        )
    info, runtime = api.info(), settings.sandbox_runtime
    # An engine that lacks a control starts the container all the same, without that limit.
    controllers = _podmans_controllers(api) if podman else _dockers_controllers(info)
    if missing := [limit for name, limit in _LIMITS.items() if name not in controllers]:
        raise SandboxError(
            f"The engine cannot limit {' or '.join(missing)}. Enable those cgroup controllers. "
            "A rootless engine needs cgroup v2, and `Delegate=cpu memory pids` in systemd's "
            "user@.service."
        )
    if runtime and runtime not in info["Runtimes"]:
        raise SandboxError(
            f"The engine has no runtime {runtime!r}. Register it in the engine's daemon.json, or "
            f"correct THREADCREW_SANDBOX_RUNTIME. {suggestion(runtime, info['Runtimes'])}"
        )
    name = "Podman" if podman else "Docker"
    return f"{name} {info['ServerVersion']}" + (f" with {runtime}" if runtime else "")


def _dockers_controllers(info: Mapping[str, object]) -> list[str]:
    flags = {"memory": "MemoryLimit", "cpu": "CpuCfsQuota", "pids": "PidsLimit"}
    return [name for name, flag in flags.items() if info.get(flag)]


def _podmans_controllers(api: docker.APIClient) -> list[str]:
    """Its answer in Docker's form denies, on cgroup v2, that it can limit CPU."""
    response = api.get(f"{api.base_url}/v4.0.0/libpod/info", timeout=api.timeout)
    response.raise_for_status()
    return response.json()["host"].get("cgroupControllers") or []


@contextmanager
def failures_named(action: str) -> Iterator[None]:
    try:
        yield
    except (DockerException, OSError) as error:
        cause = error.explanation if isinstance(error, APIError) else _root_cause(error)
        raise SandboxError(
            f"Docker could not {action} ({cause}). Check that the engine is running, "
            "with `threadcrew doctor`."
        ) from error


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return str(error)
