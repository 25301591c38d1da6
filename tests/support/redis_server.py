"""A real Redis on loopback, set up as production should be, that a test may stop and kill.

with RedisServer(folder, password="...", tls=True) as server:
    settings = Settings(redis_url=server.url)  # or env=server.environment, for a subprocess
"""

import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self
from urllib.parse import quote, urlencode

import pytest
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.support.services import require, unavailable

_START_SECONDS = 30
# Debian's redis-tools holds the server under the last name, and installs no system service.
_PROGRAMS = ("redis-server", "valkey-server", "redis-check-rdb")


class RedisServer:
    def __init__(
        self,
        folder: Path,
        *,
        password: str | None = None,
        tls: bool = False,
        options: Sequence[str] = (),
    ) -> None:
        """`options` are further arguments for the server, such as `("--maxmemory", "5mb")`."""
        self.folder = folder
        self.password = password
        self.certificate = folder / "certificate.pem" if tls else None
        self.port = free_port()
        self._options = options
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def url(self) -> str:
        login = f":{quote(self.password, safe='')}@" if self.password else ""
        address = f"{login}127.0.0.1:{self.port}/0"
        if self.certificate:
            return f"rediss://{address}?{urlencode({'ssl_ca_certs': self.certificate})}"
        return f"redis://{address}"

    @property
    def environment(self) -> dict[str, str]:
        return {"THREADCREW_REDIS_URL": self.url}

    @property
    def pid(self) -> int:
        assert self._process, "The server was never started."
        return self._process.pid

    def command(self, *words: object):
        """Runs one command on a connection of its own."""
        with redis.Redis.from_url(self.url, protocol=2, retry=Retry(NoBackoff(), 0)) as client:
            return client.execute_command(*words)

    def start(self) -> None:
        """Returns once it answers, with the data that it had before."""
        require("Redis")
        program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
        if program is None:
            unavailable("redis-server is not installed. Run scripts/setup --dev.")
        self.folder.mkdir(parents=True, exist_ok=True)
        log = self.folder / "redis.log"
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                ["redis-server", *self._arguments()],
                executable=program,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                restore_signals=False,  # So a file-size limit fails a write, as a full disk does.
            )
        deadline = time.monotonic() + _START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                self.command("PING")
                return
            except redis.ConnectionError:
                time.sleep(0.01)
        self.kill()
        raise RuntimeError(f"Redis did not start:\n{log.read_text()}")

    def stop(self) -> None:
        self._end(signal.SIGTERM)

    def kill(self) -> None:
        self._end(signal.SIGKILL)

    def restart(self) -> None:
        """Kills it if it runs, and starts it on the same port and data."""
        self.kill()
        self.start()

    def _end(self, how: signal.Signals) -> None:
        if self._process:
            self._process.send_signal(how)
            self._process.wait()

    def _arguments(self) -> list[str]:
        settings = {
            "bind": "127.0.0.1",
            "port": self.port,
            "dir": self.folder,
            "save": "",
            "appendonly": "yes",
            "appendfsync": "always",
            "maxmemory-policy": "noeviction",
        }
        if self.password:
            settings["requirepass"] = self.password
        if self.certificate:
            key = self.folder / "key.pem"
            if not key.exists():
                _make_certificate(self.certificate, key)
            settings |= {
                "port": 0,
                "tls-port": self.port,
                "tls-cert-file": self.certificate,
                "tls-key-file": key,
                "tls-auth-clients": "no",
            }
        pairs = ((f"--{name}", str(value)) for name, value in settings.items())
        return [*(word for pair in pairs for word in pair), *self._options]


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _make_certificate(certificate: Path, key: Path) -> None:
    """For 127.0.0.1, and its own authority."""
    if not shutil.which("openssl"):
        unavailable("openssl is not installed.")
    request = (
        "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=threadcrew-tests "
        "-addext subjectAltName=IP:127.0.0.1 -addext keyUsage=digitalSignature,keyCertSign"
    )
    command = [*request.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)


@pytest.fixture
def redis_server(tmp_path_factory) -> Iterator[RedisServer]:
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server
