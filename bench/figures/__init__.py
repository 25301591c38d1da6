"""How well figures are traced, on answers that a model wrote and labelled.

In an answer, `{900}` marks a sound figure and `{!240}` an invented one. Any other number claims
nothing, and counts as wrongly marked if it is reported. A source is text, or describes a table.
"""

import json
import random
import re
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path

import yaml

from threadcrew.agent.figures import untraced

PARTS = ("first", "second", "third")
TODAY = "Today is Tuesday, 2026-03-17 (Europe/Berlin)."
LABEL = re.compile(r"\{(!?)([^{}]+)\}")


@dataclass
class Score:
    invented: int = 0
    sound: int = 0
    missed: list[str] = field(default_factory=list)
    wrongly_marked: list[str] = field(default_factory=list)

    @property
    def caught(self):
        return self.invented - len(self.missed)


def cell(column, row, rng):
    match column:
        case "date":
            return str(date(2025, 1, 1) + timedelta(row))
        case str():
            return column.format(row)
        case [int(low), int(high)]:
            return rng.randint(low, high)
        case [low, high, int(decimals)]:
            return round(rng.uniform(low, high), decimals)
    return rng.choice(column)


def table(rows, style, columns, fixed=None):
    """Random rows as pandas, a CSV file or an API prints them, but for those that are `fixed`."""
    rng = random.Random(rows)
    data = [[cell(column, row, rng) for column in columns.values()] for row in range(rows)]
    for row, values in (fixed or {}).items():
        data[row] = values
    if style == "json":
        return json.dumps([dict(zip(columns, row, strict=True)) for row in data])
    if style == "csv":
        return "\n".join(",".join(map(str, row)) for row in [columns, *data])
    lines = [("", columns), *enumerate(data)]
    return "\n".join(f"{at:<4}" + "".join(f"{v:>13}" for v in row) for at, row in lines)


def unlabel(marked):
    """The answer as it was written, and the start, end and truth of each label."""
    labels, removed = [], 0
    for label in LABEL.finditer(marked):
        start = label.start() - removed
        labels.append((start, start + len(label[2]), bool(label[1])))
        removed += len(label[0]) - len(label[2])
    return LABEL.sub(r"\2", marked), labels


def score(part):
    result = Score()
    cases = yaml.safe_load(Path(__file__).with_name(f"{part}.yaml").read_text(encoding="utf-8"))
    for name, case in cases.items():
        answer, labels = unlabel(case["answer"])
        sources = [s if isinstance(s, str) else table(**s) for s in case["sources"]]
        reported = {(f.start, f.end) for f in untraced(answer, [TODAY, *sources])}
        for start, end, invented in labels:
            if not invented:
                result.sound += 1
                continue
            result.invented += 1
            hits = {(a, b) for a, b in reported if a < end and start < b}
            reported -= hits
            if not hits:
                result.missed.append(f"{name}: {answer[start:end]}")
        result.wrongly_marked += [f"{name}: {answer[a:b]}" for a, b in sorted(reported)]
    return result
