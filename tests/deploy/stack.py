"""A copy of the checkout, brought up with docker compose on the tests' engine.

That engine has no bridge and pulls nothing. So an override moves each service to its own port on
the machine's loopback, and the base images are built here. Everything else is the shipped file.
"""

import json
import os
import secrets
import shutil
import socket
import subprocess
import time
from pathlib import Path

import yaml

from tests.support.docker_engine import DockerEngine
from tests.support.services import unavailable

ROOT = Path(__file__).parents[2]
WORKERS = ("worker", "second-worker")  # Replicas would want the same port.
WARM_UP_SECONDS = 300
_NOT_COPIED = shutil.ignore_patterns(
    ".git", ".venv", ".env", ".*_cache", "node_modules", "__pycache__", "config"
)


class Stack:
    def __init__(self, engine: DockerEngine, folder: Path, model_environment: dict[str, str]):
        if not engine.host.startswith("unix://"):
            unavailable("Workers mount the engine's socket, so DOCKER_HOST has to name one.")
        self.engine = engine
        self.folder = folder
        self.ports = {name: _free_port() for name in ("redis", "web", *WORKERS)}
        engine_socket = Path(engine.host.removeprefix("unix://"))
        self.variables = {
            **model_environment,
            "THREADCREW_ADMIN_TOKEN": secrets.token_hex(32),
            "REDIS_PASSWORD": secrets.token_hex(32),
            "DOCKER_SOCKET": str(engine_socket),
            "DOCKER_GID": str(engine_socket.stat().st_gid),
            "PYTHON_IMAGE": "threadcrew-test-python",
            "REDIS_IMAGE": "threadcrew-test-redis",
            "THREADCREW_SANDBOX_OFFICE": "false",
            "WORKERS": "1",
        }
        self._environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(Path.home()),
            "DOCKER_HOST": engine.host,
            "DOCKER_BUILDKIT": "0",  # So that buildx is not needed.
            "COMPOSE_PROJECT_NAME": "threadcrew-test",
        }
        self._compose = _compose_command()

    def build(self) -> None:
        shutil.copytree(ROOT, self.folder, ignore=_NOT_COPIED, dirs_exist_ok=True)
        filled_in = "".join(f"{name}={value}\n" for name, value in self.variables.items())
        (self.folder / ".env").write_text((ROOT / ".env.example").read_text() + filled_in)
        (self.folder / "docker-compose.override.yml").write_text(self._override())
        for base in ("python", "redis"):
            self.docker(
                *("build", "--network=host", f"--tag=threadcrew-test-{base}"),
                f"--build-arg=BASE_IMAGE={self.engine.base_image}",
                *(f"--file=tests/deploy/bases/{base}.Dockerfile", "tests/deploy/bases"),
            )
        for service in ("web", *WORKERS, "sandbox-image"):  # In turn, so that they share layers.
            self.compose("build", service)

    def wait_until_warm(self) -> None:
        """A worker is healthy well before it has loaded the model's client and tried a sandbox."""
        deadline = time.monotonic() + WARM_UP_SECONDS
        for worker in WORKERS:
            since = f"--since={self.inspect(worker)['State']['StartedAt']}"
            while "The worker is ready." not in (log := self.compose("logs", since, worker)):
                assert time.monotonic() < deadline, log
                time.sleep(1)

    def url(self, service: str) -> str:
        return f"http://127.0.0.1:{self.ports[service]}"

    def compose(self, *arguments: str) -> str:
        return self._run(*self._compose, *arguments)

    def docker(self, *arguments: str) -> str:
        return self._run("docker", *arguments)

    def shell(self, script: str) -> str:
        """Runs commands as the docs give them, but with this stack's compose and Redis port."""
        script = script.replace("redis-cli", f"redis-cli -p {self.ports['redis']}")
        return self._run("bash", "-ec", script.replace("docker compose", " ".join(self._compose)))

    def inspect(self, service: str) -> dict:
        container = self.compose("ps", "--all", "--quiet", service).strip()
        return json.loads(self.docker("inspect", container))[0]

    def _run(self, *command: str) -> str:
        result = subprocess.run(
            command,
            cwd=self.folder,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, f"{command}\n{result.stdout[-4000:]}{result.stderr[-4000:]}"
        return result.stdout

    def _override(self) -> str:
        shipped = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
        redis, web = self.ports["redis"], self.ports["web"]
        store = {"THREADCREW_REDIS_URL": f"redis://:${{REDIS_PASSWORD}}@127.0.0.1:{redis}"}

        def on_loopback(service, probed, instead, **changes):
            probe = [
                part.replace(probed, instead) for part in shipped[service]["healthcheck"]["test"]
            ]
            return {
                "network_mode": "host",
                "networks": _Reset(),
                "ports": _Reset(),
                "healthcheck": {"test": probe, "interval": "3s"},
                **changes,
            }

        def worker(port):
            metrics = {"THREADCREW_METRICS_HOST": "127.0.0.1", "THREADCREW_METRICS_PORT": port}
            changes = {"environment": store | metrics, "build": {"network": "host"}}
            return on_loopback("worker", ":9100", f":{port}", **changes)

        services = {
            "redis": on_loopback(
                *("redis", "redis-cli", f"redis-cli -p {redis}"),
                command=f"{shipped['redis']['command']} --bind 127.0.0.1 --port {redis}",
            ),
            "web": on_loopback(
                *("web", ":8000", f":{web}"),
                command=f"{shipped['web']['command']} --host 127.0.0.1 --port {web}",
                environment=store,
                build={"network": "host"},
            ),
            **{name: worker(self.ports[name]) for name in WORKERS},
            "sandbox-image": {"build": {"network": "host"}},
        }
        services["second-worker"]["extends"] = {"file": "docker-compose.yml", "service": "worker"}
        return yaml.dump({"services": services}, Dumper=_ComposeDumper)


class _Reset:
    """Takes a key of the shipped file away."""


class _ComposeDumper(yaml.SafeDumper):
    def ignore_aliases(self, data):
        return True


_ComposeDumper.add_representer(_Reset, lambda dumper, _: dumper.represent_sequence("!reset", []))


def _compose_command() -> list[str]:
    if standalone := shutil.which("docker-compose"):
        return [standalone]
    if subprocess.run(["docker", "compose", "version"], capture_output=True).returncode:
        unavailable("Install Docker Compose 2.24 or newer, as a plugin or as docker-compose.")
    return ["docker", "compose"]


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
