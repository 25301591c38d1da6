"""What became of text files, as a unified diff."""

import asyncio
import difflib

from threadcrew.typed_text import as_text

MAX_DIFFED_BYTES = 500_000
MAX_DIFF_CHARACTERS = 100_000


async def unified(old_path: str, old: bytes | None, new_path: str, new: bytes) -> str:
    """Empty for what is not text, or is too large. With `old` as None, the file is new."""
    before, after = as_text(old or b""), as_text(new)
    if before is None or after is None or max(len(before), len(after)) > MAX_DIFFED_BYTES:
        return ""
    source = "/dev/null" if old is None else f"a/{old_path}"
    lines = difflib.unified_diff(
        before.splitlines(), after.splitlines(), source, f"b/{new_path}", lineterm=""
    )
    return await asyncio.to_thread(lambda: "".join(f"{line}\n" for line in lines))
