"""The contract: code reaches the hosts that are listed, through the proxy, and no others."""

import hashlib

import pytest

from tests.sandbox.site import BIG, make_certificate, serving
from threadcrew.sandbox.interface import JobResult

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest.fixture
def site():
    with serving() as server:
        yield server


def fetching(url):
    return f"from urllib.request import urlopen\nprint(urlopen({url!r}).read().decode())"


async def test_a_listed_host_is_reached(python, site):
    result = await python(fetching(f"http://{site.host}"), hosts=[site.host])
    assert result == JobResult(0, "hello\n", reached=(site.host,))


async def test_https_is_encrypted_from_end_to_end(python, tmp_path):
    certificate = make_certificate(tmp_path / "site.pem")
    with serving(certificate) as site:
        code = "import os; os.environ['SSL_CERT_FILE'] = 'site.pem'\n"
        code += fetching(f"https://{site.host}/")
        result = await python(code, {"site.pem": certificate.read_bytes()}, hosts=[site.host])
    assert (result.stdout, result.stderr) == ("hello\n", "")


async def test_large_bodies_and_many_connections_arrive_whole(python, site):
    code = f"""
        import hashlib, socket, os
        from urllib.request import urlopen
        big = urlopen("http://{site.host}/big").read()
        print(hashlib.sha256(big).hexdigest(), urlopen("http://{site.host}/", big).read().decode())

        proxy = "127.0.0.1", int(os.environ["http_proxy"].rpartition(":")[2])
        clients = [socket.create_connection(proxy) for _ in range(100)]
        for client in clients:
            client.sendall(b"GET http://{site.host}/ HTTP/1.1\\r\\n\\r\\n")
        print(sum(client.makefile("rb").read().endswith(b"hello") for client in clients))
    """
    digest = hashlib.sha256(BIG).hexdigest()
    assert (await python(code, hosts=[site.host])).stdout.split() == [digest, digest, "100"]


async def test_a_redirect_to_another_host_is_blocked_and_named(python, site):
    with serving() as other:
        result = await python(fetching(f"http://{site.host}/to/{other.host}"), hosts=[site.host])
    assert (result.blocked, other.visits) == ({other.host: "not_listed"}, [])
    assert f"403: The sandbox may not reach {other.host}" in result.stderr


async def test_with_no_hosts_the_attempt_is_named_too(python):
    result = await python(fetching("https://shop.invalid/prices"))
    assert (result.exit_code, result.blocked) == (1, {"shop.invalid": "not_listed"})


async def test_there_is_no_way_round_the_proxy(python, site):
    code = f"import socket; socket.create_connection(('127.0.0.1', {site.server_port}))"
    result = await python(code, hosts=[site.host])
    assert "ConnectionRefusedError" in result.stderr and not result.reached


async def test_the_next_job_does_not_inherit_the_hosts(python, site):
    await python("pass", hosts=[site.host])
    result = await python(fetching(f"http://{site.host}/"), hosts=["localhost:1"])
    assert (result.blocked, site.visits) == ({site.host: "not_listed"}, [])


async def test_code_still_reaches_its_own_server(python):
    result = await python("""
        import http.server, threading, urllib.request
        own = http.server.HTTPServer(("127.0.0.1", 8000), http.server.SimpleHTTPRequestHandler)
        threading.Thread(target=own.serve_forever, daemon=True).start()
        print(urllib.request.urlopen("http://localhost:8000/main.py").status)
    """)
    assert (result.stdout, result.blocked) == ("200\n", {})


async def test_requirements_are_installed_for_that_job_alone(python, site):
    code, index = "import greeting; print(greeting.WORD)", f"http://{site.host}/simple"
    files = {"requirements.txt": "greeting\nnumpy\n"}
    result = await python(code, files, package_index=index, hosts=[site.host])
    assert result == JobResult(0, "installed\n", reached=(site.host,))
    assert "No module named 'greeting'" in (await python(code, files)).stderr


async def test_a_client_is_told_that_a_plain_connection_serves_one_request(python, site):
    code = f"from urllib.request import urlopen\nprint(urlopen('http://{site.host}').headers)"
    assert "Connection: close" in (await python(code, hosts=[site.host])).stdout
