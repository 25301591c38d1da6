"""Checks a delivery's signature, and reads it."""

import hashlib
import hmac
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote_to_bytes

from standardwebhooks import Webhook, WebhookVerificationError

from threadcrew.settings.webhooks import IncomingWebhook
from threadcrew_web.failures import Unauthenticated
from threadcrew_web.structure import checked_json

MAX_PAYLOAD_VALUES = 1_000_000
_MAY_NEST = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*+[\[{]")
"""A list or an object, after any byte order mark."""
_HEADERS = {
    "standard": ("webhook-id", "webhook-timestamp", "webhook-signature"),
    "github": ("x-hub-signature-256",),
}


@dataclass(frozen=True)
class Delivery:
    key: str
    """Tells it from a second delivery. It is made only of what was signed."""
    type: str
    """Such as `invoice.paid` or `issues.opened`. Empty if it names none."""
    body: bytes
    data: object
    """The body as JSON, or None."""

    def is_among(self, types: Sequence[str]) -> bool:
        return not types or any(f"{self.type}.".startswith(f"{each}.") for each in types)

    def text(self, fields: Sequence[str]) -> str:
        """Encoding it first replaces half an emoji, which JSON can spell and nothing can store."""
        if self.data is None:
            return "" if fields else self.body.decode(errors="replace")
        shown = {path: _at(self.data, path) for path in fields} if fields else self.data
        return json.dumps(shown, ensure_ascii=False).encode(errors="replace").decode()


def must_be_signed(webhook: IncomingWebhook, headers: Mapping[str, str]) -> None:
    """What can be refused before the body is read."""
    for name in _HEADERS[webhook.signature]:
        if not headers.get(name):
            raise Unauthenticated(
                f"The {name} header is missing. Give the sender this webhook's secret, and check "
                f"that it signs in the way that `signature` names: {webhook.signature}."
            )


def verified(webhook: IncomingWebhook, headers: Mapping[str, str], body: bytes) -> Delivery:
    """Raises Unauthenticated, or TooLarge."""
    read = _from_github if webhook.signature == "github" else _standard
    return read(webhook.secret.get_secret_value(), headers, body)


def _standard(secret: str, headers: Mapping[str, str], body: bytes) -> Delivery:
    try:
        Webhook(secret).verify(body, dict(headers), json_parse=False)
    except (WebhookVerificationError, ValueError):
        raise Unauthenticated(
            "The signature is wrong, or its timestamp is over five minutes off. Check the secret "
            "and the sender's clock."
        ) from None
    data = _json(body)
    return Delivery(_digest(headers["webhook-id"].encode()), _word(data, "type"), body, data)


def _from_github(secret: str, headers: Mapping[str, str], body: bytes) -> Delivery:
    """GitHub signs neither its delivery's id nor a time, so the body itself is the key."""
    expected = f"sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}"
    if not hmac.compare_digest(expected.encode(), headers["x-hub-signature-256"].encode()):
        raise Unauthenticated("The signature is wrong. Check the secret on both sides.")
    key = _digest(body)
    if body.startswith(b"payload="):  # Its other content type is a form.
        body = _unquoted(body.removeprefix(b"payload=").partition(b"&")[0])
    data = _json(body)
    kind = ".".join(filter(None, [headers.get("x-github-event"), _word(data, "action")]))
    return Delivery(key, kind, body, data)


def _unquoted(field: bytes) -> bytes:
    """In pieces, since the library makes an object of each escape."""
    pieces = re.finditer(rb"(?s).{1,65536}[^%]*+", field.replace(b"+", b" "))
    return b"".join(unquote_to_bytes(piece[0]) for piece in pieces)


def _json(body: bytes) -> object:
    if _MAY_NEST.match(body):  # Other text, such as CSV, may have any number of commas.
        body = checked_json(body, MAX_PAYLOAD_VALUES)
    with suppress(ValueError, RecursionError):
        return json.loads(body)
    return None


def _at(data: object, path: str) -> object:
    """A step into a list is taken for each of its items."""
    step, _, rest = path.partition(".")
    match data:
        case _ if not path:
            return data
        case dict():
            return _at(data.get(step), rest)
        case list():
            return [_at(item, path) if isinstance(item, dict) else None for item in data]
        case _:
            return None


def _word(data: object, field: str) -> str:
    return value if isinstance(value := _at(data, field), str) else ""


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
