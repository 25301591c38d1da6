"""Claude's rules for signed thinking and for its cache, which hold behind every gateway.

A prompt is a row of blocks: the tools, then the system message, then the messages.
"""

import json
from dataclasses import dataclass
from itertools import accumulate

from tests.support.providers.server import require, signature_of

MAX_MARKS = 4
LOOK_BACK = 20
MIN_TOKENS = 1024


@dataclass(frozen=True)
class Block:
    content: object
    is_marked: bool = False

    @classmethod
    def of(cls, role, block):
        content = {name: value for name, value in block.items() if name != "cache_control"}
        return cls((role, content), "cache_control" in block)


def parts_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


class Claude:
    def __init__(self):
        self._cached = set()
        self.bills = []
        """For each request, its tokens: read from the cache, written to it, and neither."""

    def sign(self, blocks, thinking):
        return signature_of([block.content for block in blocks], thinking)

    def check(self, blocks):
        marks = sum(block.is_marked for block in blocks)
        require(marks <= MAX_MARKS, "A maximum of 4 blocks with cache_control may be provided.")
        for at, block in enumerate(blocks):
            if (content := block.content[1]).get("type") == "thinking":
                require(not block.is_marked, "thinking.cache_control: Extra inputs")
                require(
                    content.get("signature") == self.sign(blocks[:at], content["thinking"]),
                    "Invalid `signature` in `thinking` block. "
                    "The block is bound to a different conversation.",
                )

    def bill(self, blocks):
        """An entry is written only at a mark, and is found only at or shortly before one."""
        texts = [json.dumps(block.content, sort_keys=True) for block in blocks]
        keys = list(accumulate(texts, signature_of, initial=""))[1:]
        sizes = list(accumulate(len(text) // 4 for text in texts))
        marks = [at for at, block in enumerate(blocks) if block.is_marked]
        near = (at for mark in marks for at in range(max(mark - LOOK_BACK + 1, 0), mark + 1))
        read = max((sizes[at] for at in near if keys[at] in self._cached), default=0)
        kept = [at for at in marks if sizes[at] >= MIN_TOKENS]
        self._cached.update(keys[at] for at in kept)
        written = max((sizes[at] - read for at in kept), default=0)
        self.bills.append((read, written, sizes[-1] - read - written))
        return self.bills[-1]
