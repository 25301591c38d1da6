"""Which of a repository's GGUF files to use."""

import re
from collections.abc import Sequence

from threadcrew.models.interface import ModelError
from threadcrew.text import suggestion

PREFERRED = ("Q4_K_M", "Q4_K_S", "Q5_K_M", "Q4_0", "Q6_K", "Q8_0", "F16", "BF16")
QUANTISATION = re.compile(r"(?<![A-Z0-9])([IT]?Q\d(?:_[A-Z0-9]+)*|B?FP?16|FP?32|MXFP4)(?![A-Z0-9])")
SHARD = re.compile(r"-(\d{5})-of-(\d{5})\.gguf$")


def starts_a_model(name: str) -> bool:
    """Not a later shard, nor the image encoder that some repositories keep beside the model."""
    shard = SHARD.search(name)
    return name.endswith(".gguf") and "mmproj" not in name and (not shard or int(shard[1]) == 1)


def pick_gguf(repository: str, names: Sequence[str], wanted: str | None) -> list[str]:
    """One file, or the shards of one model in order."""
    offered: dict[str, str] = {}
    for name in sorted(filter(starts_a_model, names), key=len):
        labels = QUANTISATION.findall(name.upper())
        offered.setdefault(labels[-1] if labels else name.upper().removesuffix(".GGUF"), name)
    label = wanted or next((label for label in PREFERRED if label in offered), next(iter(offered)))
    if label not in offered:
        raise ModelError(f"{repository} has no {label} file. {suggestion(label, offered)}")
    first = offered[label]
    if shard := SHARD.search(first):
        stem, count = first[: shard.start()], int(shard[2])
        return [f"{stem}-{number:05}-of-{count:05}.gguf" for number in range(1, count + 1)]
    return [first]
