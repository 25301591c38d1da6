"""The proxy's rules. Nothing here connects to anything but a site of the test's own."""

import asyncio
from ipaddress import ip_address, ip_network

import pytest
from pydantic import ValidationError

from tests.sandbox.site import serving
from threadcrew.errors import SetupError
from threadcrew.hosts import Host, allowed_by_both
from threadcrew.sandbox import proxy as proxy_module
from threadcrew.sandbox.addresses import may_be_reached
from threadcrew.sandbox.interface import SandboxPolicy
from threadcrew.sandbox.proxy import Proxy
from threadcrew.settings import Settings

NOT_PUBLIC = """
    0.0.0.0 127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 169.254.0.1 192.0.0.8
    168.63.129.16 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fd00::1 fec0::1
    ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1:: 2001::1
"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_an_address_that_is_not_public_is_refused(address):
    assert not may_be_reached(ip_address(address), [ip_network("192.168.7.0/24")])


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800::1", "64:ff9b::5db8:d822"])
def test_a_public_address_is_allowed(address):
    assert may_be_reached(ip_address(address), [])


@pytest.mark.parametrize("address", ["192.168.7.9", "::ffff:192.168.7.9"])
def test_the_operator_can_list_a_private_address(address):
    assert may_be_reached(ip_address(address), [ip_network("192.168.7.0/24")])


@pytest.mark.parametrize(
    ("entry", "covered", "not_covered"),
    [
        ("Shop.Example.", "shop.example:443", "www.shop.example:443"),
        ("shop.example", "shop.example:80", "shop.example:22"),
        ("shop.example:22", "shop.example:22", "shop.example:443"),
        ("*.shop.example", "a.b.shop.example:443", "myshop.example:443"),
        ("*.shop.example", "*.eu.shop.example", "shop.example:443"),
        ("*", "any.example:443", "any.example:25"),
        ("bücher.example", "xn--bcher-kva.example:443", "bucher.example:443"),
        ("[2001:DB8:0::1]", "[2001:db8::1]:80", "[2001:db8::2]:80"),
    ],
)
def test_what_an_entry_covers(entry, covered, not_covered):
    assert Host.parse(covered).is_among([entry])
    assert not Host.parse(not_covered).is_among([entry])


@pytest.mark.parametrize(
    "entry",
    ["", "https://a.example", "a.example/x", "a b", "a*.example", "a:0", "a:70000", "0x7f.1", "1"],
)
def test_a_team_cannot_list_what_is_not_a_host(entry):
    with pytest.raises(ValidationError, match="is not a host"):
        SandboxPolicy(hosts=[entry])


def test_a_team_gets_only_what_the_operator_allows_too():
    team, operator = ["*.a.example", "b.example", "c.example"], ["x.a.example", "b.example"]
    assert allowed_by_both(team, operator) == ("b.example", "x.a.example")
    assert allowed_by_both(["*"], []) == allowed_by_both([], ["*"]) == ()


@pytest.mark.parametrize(
    ("setting", "value", "complaint"),
    [
        ("sandbox_hosts", "a.example, https://b.example", "is not a host"),
        ("sandbox_private_addresses", "intranet", "is not an address"),
        ("sandbox_package_index", "https://me:hunter2@a.example/simple", "holds a password"),
        ("sandbox_package_index", "a.example/simple", "the whole address"),
        ("sandbox_packages", "--pre", "is not a package"),
        ("sandbox_system_packages", "git; id", "is not a package"),
    ],
)
def test_a_bad_setting_is_explained(setting, value, complaint):
    with pytest.raises(SetupError, match=complaint) as raised:
        Settings(**{setting: value})
    assert "hunter2" not in str(raised.value)


class Client:
    def __init__(self, request):
        self.unread, self.answer = [request.encode()], b""

    async def read(self):
        return self.unread.pop() if self.unread else await asyncio.Future()

    async def write(self, data):
        self.answer += data


async def ask(proxy, request):
    client = Client(f"{request}\r\n\r\n")
    await proxy.serve(client)
    return client.answer.decode()


@pytest.fixture
def names(monkeypatch):
    """A made-up DNS. A connection to anywhere but the site's address fails the test, unmade."""
    records, connect = {"asked": []}, asyncio.open_connection

    async def resolve(name):
        records["asked"].append(name)
        return [ip_address(address) for address in records.get(name, ())]

    async def only_to_the_site(address, port):
        assert (address, port) == records.get("site")
        return await connect(address, port)

    monkeypatch.setattr(proxy_module, "resolve", resolve)
    monkeypatch.setattr(asyncio, "open_connection", only_to_the_site)
    return records


async def test_a_listed_name_that_leads_to_a_private_address_is_blocked(names):
    names["shop.example"] = ["10.0.0.1", "::1"]
    proxy = Proxy(["shop.example"], [])
    assert (await ask(proxy, "CONNECT shop.example:443 HTTP/1.1")).startswith("HTTP/1.1 403")
    assert proxy.blocked == {"shop.example": "private_address"}


async def test_a_name_that_is_not_listed_is_not_even_looked_up(names):
    await ask(Proxy(["shop.example"], []), "GET http://secret.other.example/ HTTP/1.1")
    assert names["asked"] == []


async def test_only_the_allowed_address_is_tried_and_the_site_sees_its_own_name(names):
    with serving() as site:
        host = f"shop.example:{site.server_port}"
        names |= {"shop.example": ["10.0.0.1", "127.0.0.1"], "site": site.server_address}
        proxy = Proxy([host], [ip_network("127.0.0.1")])
        headers = "Host: other.example\r\nProxy-Connection: keep-alive\r\nAccept: */*"
        assert (await ask(proxy, f"GET http://{host} HTTP/1.1\r\n{headers}")).endswith("hello")
    assert site.visits == [("/", {"Host": host, "Connection": "close", "Accept": "*/*"})]
    assert names["asked"] == ["shop.example"]


@pytest.mark.parametrize(
    ("request_head", "status"),
    [
        ("GET / HTTP/1.1", 400),
        ("GET ftp://a.example/ HTTP/1.1", 400),
        ("GET http://a.example@b.example/ HTTP/1.1", 400),
        ("CONNECT *.example:443 HTTP/1.1", 400),
        ("GET http://a.example/ HTTP/1.1\r\nA: 1\nHost: b.example", 400),
        pytest.param("GET http://a.example/ HTTP/1.1\r\nA: " + "x" * 70_000, 431, id="long"),
        ("GET http://unknown.example/ HTTP/1.1", 502),
    ],
)
async def test_a_request_that_cannot_be_served_is_answered(names, request_head, status):
    proxy = Proxy(["*"], [])
    assert (await ask(proxy, request_head)).startswith(f"HTTP/1.1 {status} ")
    assert not proxy.blocked
