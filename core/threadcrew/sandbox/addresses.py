"""Which addresses a listed name may lead to. Whoever owns a name can point it anywhere."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_network

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

_PUBLIC_IPV6 = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_NOT_PUBLIC_AFTER_ALL = (
    ip_network("168.63.129.16/32"),  # Azure's service for the machine itself.
    ip_network("192.0.0.0/24"),  # Older Pythons take these two for public.
    ip_network("2002::/16"),
)


def may_be_reached(address: Address, listed: Iterable[Network]) -> bool:
    address = _where_it_leads(address)
    return _is_public(address) or any(address in network for network in listed)


def _where_it_leads(address: Address) -> Address:
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address


def _is_public(address: Address) -> bool:
    return (
        address.is_global
        and not address.is_multicast
        and (address.version == 4 or address in _PUBLIC_IPV6)
        and not any(address in network for network in _NOT_PUBLIC_AFTER_ALL)
    )
