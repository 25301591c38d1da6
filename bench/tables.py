"""How many tables are read right, how many otherwise with the cause named, and how many wrong
in silence. Each reading is what the preview's own code gives in the sandbox."""

import argparse
import asyncio
import csv
import gzip
import io
import json
import re
import sys
from collections import Counter
from pathlib import Path

from tests.support.previews import follow
from tests.support.services import SHARED_CACHE_DIR
from threadcrew.progress import Progress
from threadcrew.sandbox.choose import open_sandbox
from threadcrew.settings import Settings

RIGHT, TOTAL, NAMED, SILENT = "right", "right, less a named total", "wrong, named", "wrong, silent"
CAUSES = r"(?m)^(Ambiguous|Left out|Skipped|It cannot be read|It is not valid).*|.*are numbered.*"


def causes(preview):
    return "\n".join(match[0] for match in re.finditer(CAUSES, preview))


def by_header_and_rows(text, reading):
    """Row 1 is the header and every other row is data. A cause must speak of the very fault."""
    header, *rows = csv.reader(io.StringIO(text))
    said = causes(reading.preview)
    if reading.table is None:
        return NAMED if "cannot be read" in said else SILENT
    pairs = zip(header, reading.table, strict=False)
    if len(header) != len(reading.table) or not all(b.startswith(a.strip()) for a, b in pairs):
        return NAMED if re.search("title|numbered|empty column", said) else SILENT
    lost = len(rows) - len(next(iter(reading.table.values()))[1:])
    if lost == 1 and re.search(r"(?i)Left out.*'.*total", said):
        return TOTAL
    return RIGHT if not lost else NAMED if re.search("Left out|Skipped", said) else SILENT


def plain(value):
    """A curly apostrophe is the file's own text, and is rightly kept."""
    return value.removesuffix(".0").replace("\u2019", "'")


def by_every_cell(clean, reading):
    """The case and order of columns do not count, nor does a further one, nor `3.0` for `3`."""
    found, wanted = (
        {name.lower(): [*map(plain, values[1:])] for name, values in it.items()}
        for it in (reading.table or {}, clean.table)
    )
    if all(found.get(name) == values for name, values in wanted.items()):
        return RIGHT
    return NAMED if causes(reading.preview) else SILENT


async def verdicts(sandbox, path):
    if path.is_file():
        with gzip.open(path) as lines:
            texts = {f"{each['id']}.csv": each["csv"] for each in map(json.loads, lines)}
        readings = await follow(sandbox, texts)
        return {name: by_header_and_rows(texts[name], readings[name]) for name in texts}
    readings = await follow(sandbox, {file.name: file.read_bytes() for file in path.iterdir()})
    clean = next(reading for name, reading in readings.items() if name.startswith("clean."))
    return {name: by_every_cell(clean, reading) for name, reading in readings.items()}


async def main(paths):
    settings = Settings(sandbox="bubblewrap", cache_dir=SHARED_CACHE_DIR, sandbox_office=False)
    sandbox = open_sandbox(settings, Progress())
    try:
        results = {path: await verdicts(sandbox, path) for path in paths}
    finally:
        await sandbox.close()
    for path, found in results.items():
        counts = Counter(found.values())
        print(f"{path.name}: {len(found)} files")
        for verdict in (SILENT, NAMED, TOTAL, RIGHT):
            names = [name for name in found if found[name] == verdict != RIGHT]
            print(f"  {counts[verdict]:4} {verdict}", *names)
    return any(SILENT in found.values() for found in results.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "paths",
        nargs="+",
        type=Path,
        help="gzipped JSON Lines with each table's `id` and `csv`, or a folder that holds one "
        "table in many forms, of which one is `clean.*`",
    )
    sys.exit(asyncio.run(main(parser.parse_args().paths)))
