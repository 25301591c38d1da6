"""Windows, prices and abilities, from the table that litellm ships, read without importing it."""

import json
import mmap
import re
from datetime import UTC, datetime, timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from threadcrew.models.profile import Claims
from threadcrew.models.transport import Counts

TABLE = "model_prices_and_context_window_backup.json"
MAX_ENTRY_BYTES = 65_536
RETIREMENT_NOTICE = timedelta(days=90)
LONG_PROMPT_PRICE = re.compile(r"input_cost_per_token(_above_(\d+)k_tokens)")

Facts = dict[str, Any]


def facts_about(model: str, provider: str) -> Facts:
    """Empty for a model that the table lacks."""
    if facts := _entry(f"{provider}/{model}"):
        return facts
    facts = _entry(model)
    return facts if facts.get("litellm_provider", "").startswith(provider) else {}


def facts_behind(model: str) -> Facts:
    """Those of the model that a gateway's or a route's name leads to. Its price may differ."""
    parts = model.partition(":")[0].split("/")  # OpenRouter's variants end in `:free` or the like.
    names = [model.rpartition("/")[2], *("/".join(parts[at:]) for at in range(len(parts)))]
    names += [parts[-1].replace(".", "-"), f"gemini/{parts[-1]}"]  # As OpenRouter spells them.
    found = (_entry(name) for name in dict.fromkeys(names))
    return next((facts for facts in found if facts.get("mode") in ("chat", "responses")), {})


def claims_of(facts: Facts) -> Claims:
    return {
        "window": facts.get("max_input_tokens"),
        "max_reply": facts.get("max_output_tokens"),
        "calls_tools": facts.get("supports_function_calling"),
        "sees_images": facts.get("supports_vision"),
        "reasons": facts.get("supports_reasoning", False if facts else None),
        "caches": facts.get("supports_prompt_caching"),
    }


def retirement_of(name: str) -> str | None:
    """A warning for a model whose provider has stopped serving it, or soon will."""
    provider, _, model = name.partition("/")
    facts = (
        facts_behind(name) if provider in (name, "litellm_proxy") else facts_about(model, provider)
    )
    day, today = facts.get("deprecation_date", ""), datetime.now(UTC).date()
    if not day or day > (today + RETIREMENT_NOTICE).isoformat():
        return None
    tense = "was" if day <= today.isoformat() else "will be"
    successor = facts.get("successor_model", "another model")
    return f"By litellm's table, {name} {tense} retired on {day}. Move to {successor}."


def is_priced(facts: Facts) -> bool:
    return "input_cost_per_token" in facts or "tiered_pricing" in facts


def cost(facts: Facts, counts: Counts, region: str = "") -> float | None:
    """By OpenAI's rules: cached tokens, long prompts, service tiers and regions have own rates."""
    if "input_cost_per_token" not in facts:
        return None
    thresholds = (LONG_PROMPT_PRICE.fullmatch(name) for name in facts)
    passed = [(int(m[2]), m[1]) for m in thresholds if m and counts.prompt > int(m[2]) * 1000]
    length, tier = max(passed, default=(0, ""))[1], f"_{counts.service_tier}"

    def rate(name: str, otherwise: float = 0) -> float:
        names = (name + length + tier, name + length, name + tier, name)
        return next((float(facts[each]) for each in names if each in facts), otherwise)

    fresh_rate = rate("input_cost_per_token")
    fresh = max(counts.prompt - counts.cache_read - counts.cache_written, 0)
    return float(facts.get(f"regional_processing_uplift_multiplier_{region}", 1)) * (
        fresh * fresh_rate
        + counts.cache_read * rate("cache_read_input_token_cost", fresh_rate)
        + counts.cache_written * rate("cache_creation_input_token_cost", fresh_rate)
        + counts.completion * rate("output_cost_per_token")
    )


def _entry(name: str) -> Facts:
    """Parses the one entry, since the whole table would take tens of megabytes."""
    package = find_spec("litellm")
    assert package and package.origin
    key = re.compile(re.escape(json.dumps(name).encode()) + rb"\s*:\s*(?=\{)")
    with (
        Path(package.origin).with_name(TABLE).open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as table,
    ):
        for start in reversed([match.end() for match in key.finditer(table)]):
            text = table[start : start + MAX_ENTRY_BYTES].decode(errors="ignore")
            entry: Facts = json.JSONDecoder().raw_decode(text)[0]
            if "alias_of" in entry:
                return _entry(entry["alias_of"]) | entry
            if "litellm_provider" in entry:  # Otherwise it is a field of some entry.
                return entry
    return {}
