"""What other people's engines say of themselves, and whether they are then used."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import docker
import pytest

from threadcrew.sandbox.docker import engine
from threadcrew.sandbox.interface import SandboxError
from threadcrew.settings import Settings

# So Podman answers on cgroup v2, and so does a rootless Docker with systemd's default delegation.
INFO = {"ServerVersion": "5.0", "MemoryLimit": True, "PidsLimit": True, "CpuCfsQuota": False}


def described(component, controllers=None, sandbox="docker"):
    answers = {
        "/v1.41/version": {"Components": [{"Name": component}]},
        "/v1.41/info": INFO,
        "/v4.0.0/libpod/info": {"host": {"cgroupControllers": controllers}},
    }

    class Engine(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(answers[self.path]).encode())

    with HTTPServer(("127.0.0.1", 0), Engine) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            with docker.APIClient(f"tcp://127.0.0.1:{server.server_port}", "1.41") as api:
                settings = Settings(sandbox=sandbox)
                return engine.describe_if_fit(api, settings, podman=engine.is_podman(api))
        finally:
            server.shutdown()


def test_podman_is_judged_by_its_controllers():
    assert described("Podman Engine", ["cpu", "memory", "pids"]) == "Podman 5.0"


def test_podman_is_used_only_by_choice():
    with pytest.raises(SandboxError, match=r"user namespaces.*THREADCREW_SANDBOX=docker"):
        described("Podman Engine", ["cpu", "memory", "pids"], sandbox="auto")


@pytest.mark.parametrize(
    ("component", "controllers", "missing"),
    [
        ("Engine", None, "CPU"),
        ("Podman Engine", ["memory", "pids"], "CPU"),
        ("Podman Engine", None, "memory or CPU or processes"),
    ],
)
def test_a_rootless_engine_is_told_what_to_delegate(component, controllers, missing):
    with pytest.raises(SandboxError, match=rf"cannot limit {missing}\..*Delegate=cpu memory pids"):
        described(component, controllers)
