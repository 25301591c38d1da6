"""Tool names that every provider accepts."""

import hashlib
import re

MAX_NAME_LENGTH = 64


def wire_name(name: str) -> str:
    """The name itself where it is valid. A changed one gains a digest, so that two stay two."""
    valid = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if not re.match(r"[A-Za-z_]", valid):
        valid = f"_{valid}"
    if valid == name and len(name) <= MAX_NAME_LENGTH:
        return name
    suffix = "_" + hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
    return valid[: MAX_NAME_LENGTH - len(suffix)] + suffix
