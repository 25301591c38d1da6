"""Proxy and certificate settings, from the variables that litellm reads."""

import os
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import certifi

from threadcrew.models.interface import ModelError


@dataclass(frozen=True)
class Route:
    proxy: str | None = field(default=None, repr=False)
    tls: ssl.SSLContext | bool = True


def route_to(url: str) -> Route:
    """aiohttp's `trust_env` would look this up in a thread for each call, and send `.netrc`."""
    proxy = _proxy_for(url)
    uses_tls = any(urlsplit(each).scheme == "https" for each in (url, proxy or ""))
    return Route(proxy, _tls() if uses_tls else True)


def _proxy_for(url: str) -> str | None:
    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(parts.hostname or "") or proxy_bypass(parts.netloc):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    if not proxy.lower().startswith(("http://", "https://")):
        raise ModelError(
            f"A model can be reached only through an HTTP proxy. Set {parts.scheme.upper()}_PROXY "
            f"to one, or add {parts.hostname} to NO_PROXY."
        )
    return proxy


def _tls() -> ssl.SSLContext:
    verify = os.environ.get("SSL_VERIFY", "")
    bundles = (verify, os.environ.get("SSL_CERT_FILE", ""))
    bundle = next((each for each in bundles if Path(each).is_file()), certifi.where())
    try:
        context = ssl.create_default_context(cafile=bundle)
        if own_certificate := os.environ.get("SSL_CERTIFICATE"):
            context.load_cert_chain(own_certificate)
    except OSError as error:
        raise ModelError(
            f"Could not read a certificate ({error}). Check that SSL_CERT_FILE, SSL_VERIFY and "
            "SSL_CERTIFICATE, where set, name PEM files."
        ) from None
    if verify.strip().lower() == "false":
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context
