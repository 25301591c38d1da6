"""Takes known secrets out of what another program said."""

import json
from collections.abc import Iterable
from urllib.parse import quote

REDACTED = "[redacted]"
SHORTEST_SECRET = 8  # Replacing a value such as "1" or "true" would only garble the text.


def spellings(secrets: Iterable[str]) -> list[str]:
    """Each secret as it is, in JSON and in a URL; longest first, since one may hold another."""
    found = {
        spelling
        for secret in secrets
        if len(secret) >= SHORTEST_SECRET
        for spelling in (secret, json.dumps(secret)[1:-1], quote(secret, safe=""))
    }
    return sorted(found, key=len, reverse=True)


def redact(text: str, secrets: Iterable[str]) -> str:
    for spelling in spellings(secrets):
        text = text.replace(spelling, REDACTED)
    return text
