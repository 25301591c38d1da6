"""What became of text files, as a unified diff."""

import asyncio
import difflib
import re

from threadcrew.typed_text import as_text

MAX_DIFFED_BYTES = 500_000
MAX_DIFF_CHARACTERS = 100_000
_LONE_RETURN = re.compile(rb"\r(?!\0?\n)")


async def unified(old_path: str, old: bytes | None, new_path: str, new: bytes) -> str:
    """Empty for what is not text, or is too large. With `old` as None, the file is new."""
    before, after = as_text(old or b""), as_text(new)
    if before is None or after is None or max(len(before), len(after)) > MAX_DIFFED_BYTES:
        return ""
    if any(_LONE_RETURN.search(each) for each in (old or b"", new)):
        return ""  # It reads as a line's end, so a change from one to the other would not show.
    source = "/dev/null" if old is None else f"a/{old_path}"
    lines = difflib.unified_diff(
        _lines(before), _lines(after), source, f"b/{new_path}", lineterm=""
    )
    return await asyncio.to_thread(lambda: "".join(f"{line}\n" for line in lines))


def _lines(text: str) -> list[str]:
    """`splitlines` would also break at a form feed, and so hide it."""
    return text.removesuffix("\n").split("\n") if text else []
