"""Proxies, certificates and redirects, on both paths."""

import base64
import os
import ssl
import subprocess

import pytest

from tests.models.asking import ask
from tests.support.providers import Failure, OpenAIServer
from tests.support.providers.proxy import proxy_to
from threadcrew.models.interface import ModelError


@pytest.fixture(autouse=True)
def no_network_settings(monkeypatch):
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith("SSL_"):
            monkeypatch.delenv(name)


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """Self-signed for 127.0.0.1, with its key in the same file."""
    path = tmp_path_factory.mktemp("tls") / "server.pem"
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 "
        "-subj /CN=model -addext subjectAltName=IP:127.0.0.1 -keyout - -out -"
    )
    path.write_bytes(subprocess.run(command.split(), check=True, capture_output=True).stdout)
    return str(path)


@pytest.fixture
def secure(openai, certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    with type(openai)("Hi", tls=context) as server:
        yield server


async def test_an_unknown_authority_is_named_and_sent_nothing(secure, connect):
    with pytest.raises(ModelError, match=r"not trusted.*SSL_CERT_FILE.*signed it\.$"):
        await ask(connect(secure))
    assert secure.requests == []


@pytest.mark.parametrize(
    ("variable", "value"), [("SSL_CERT_FILE", None), ("SSL_VERIFY", None), ("SSL_VERIFY", "False")]
)
async def test_a_private_authority(secure, certificate, connect, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value or certificate)
    assert (await ask(connect(secure))).text == "Hi"


async def test_the_direct_path_shows_a_client_certificate(certificate, connect, monkeypatch):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificate)
    context.load_cert_chain(certificate)
    context.verify_mode = ssl.CERT_REQUIRED
    monkeypatch.setenv("SSL_CERT_FILE", certificate)
    monkeypatch.setenv("SSL_CERTIFICATE", certificate)
    with OpenAIServer("Hi", tls=context) as server:
        assert (await ask(connect(server))).text == "Hi"


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "http_proxy", "ALL_PROXY"])
async def test_a_proxy_is_used(openai, connect, monkeypatch, variable):
    openai.script("Hi")
    with proxy_to(openai) as (address, heads):
        monkeypatch.setenv(variable, f"http://{address}")
        assert (await ask(connect(openai))).text == "Hi"
    assert heads[-1].startswith(f"POST {openai.base_url}/chat/completions ")


async def test_a_tunnel_gets_its_password_and_not_the_key(
    secure, certificate, connect, monkeypatch
):
    monkeypatch.setenv("SSL_CERT_FILE", certificate)
    with proxy_to(secure) as (address, heads):
        monkeypatch.setenv("HTTPS_PROXY", f"http://crew:p%40ss@{address}")
        assert (await ask(connect(secure))).text == "Hi"

    assert heads[0].startswith("CONNECT 127.0.0.1:")
    assert base64.b64encode(b"crew:p@ss").decode() in heads[0]
    assert secure.key not in heads[0]
    assert "proxy-authorization" not in secure.requests[0].headers


async def test_no_proxy_is_honoured(openai, connect, monkeypatch):
    openai.script("Hi")
    with proxy_to(openai) as (address, heads):
        monkeypatch.setenv("HTTP_PROXY", f"http://{address}")
        monkeypatch.setenv("NO_PROXY", "intranet,127.0.0.1")
        assert (await ask(connect(openai))).text == "Hi"
    assert heads == []


async def test_a_proxy_that_is_down_is_not_bypassed(openai, connect, monkeypatch):
    with proxy_to(openai) as (address, _):
        monkeypatch.setenv("HTTP_PROXY", f"http://crew:proxy-password@{address}")
    with pytest.raises(ModelError, match="Could not reach") as caught:
        await ask(connect(openai, model_retries=0))
    assert "proxy-password" not in str(caught.value)
    assert openai.requests == []


@pytest.mark.parametrize("status", [302, 307])
async def test_a_redirect_to_another_server_is_not_followed(provider, connect, status):
    with type(provider)("Hi") as other:
        there = other.base_url.removesuffix("/v1")
        provider.script(lambda request: Failure(status, headers={"Location": there + request.path}))
        with pytest.raises(ModelError, match=f"redirects to {there}, where nothing was sent"):
            await ask(connect(provider))
    assert (len(provider.requests), other.requests) == (1, [])


async def test_nor_is_it_followed_behind_a_proxy(provider, connect, monkeypatch):
    with type(provider)() as other, proxy_to(provider) as (address, heads):
        monkeypatch.setenv("HTTP_PROXY", f"http://{address}")
        provider.script(Failure(307, headers={"Location": other.base_url}))
        with pytest.raises(ModelError, match="redirects to"):
            await ask(connect(provider))
    assert sum(head.startswith("POST") for head in heads) == 1


async def test_a_redirect_within_the_server_is_followed(provider, connect):
    provider.script(lambda request: Failure(307, headers={"Location": request.path}), "Hi")
    assert (await ask(connect(provider))).text == "Hi"
