"""Reaches a Docker engine, and makes sure that it can enforce the limits."""

from collections.abc import Iterator
from contextlib import contextmanager

import docker
from docker.errors import APIError, DockerException

from threadcrew.sandbox.interface import SandboxError
from threadcrew.text import suggestion

_NEEDED_CONTROLS = {"MemoryLimit": "memory", "CpuCfsQuota": "CPU", "PidsLimit": "processes"}


def connect() -> docker.APIClient:
    """Follows DOCKER_HOST, or else the current Docker context."""
    try:
        api: docker.APIClient = docker.from_env().api
    except (DockerException, OSError) as error:
        if "Permission denied" in str(error):
            raise SandboxError(
                "This user may not use the engine. Run `sudo usermod -aG docker $USER` and "
                "sign in again."
            ) from error
        raise SandboxError(
            f"No engine answers ({_root_cause(error)}). Install and start Docker Engine, "
            "Docker Desktop or Colima, or point DOCKER_HOST at a running engine."
        ) from error
    return api


def describe_if_fit(api: docker.APIClient, runtime: str | None) -> str:
    info = api.info()
    # An engine that lacks a control starts the container all the same, without that limit.
    if missing := [limit for flag, limit in _NEEDED_CONTROLS.items() if not info.get(flag)]:
        raise SandboxError(
            f"The engine cannot limit {' or '.join(missing)}. Enable those cgroup controllers, "
            "and for rootless Docker delegate them to your user."
        )
    if runtime and runtime not in info["Runtimes"]:
        raise SandboxError(
            f"The engine has no runtime {runtime!r}. Register it in the engine's daemon.json, or "
            f"correct THREADCREW_SANDBOX_RUNTIME. {suggestion(runtime, info['Runtimes'])}"
        )
    return f"Docker {info['ServerVersion']}" + (f" with {runtime}" if runtime else "")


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
