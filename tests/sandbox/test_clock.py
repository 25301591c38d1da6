"""The contract: a job's clock shows the time in its own zone, and in no earlier job's."""

import asyncio
from datetime import UTC, datetime

from threadcrew.sandbox import pool
from threadcrew.sandbox.interface import Job

INSTANT = int(datetime(2026, 1, 31, 23, 50, tzinfo=UTC).timestamp())
WALL_CLOCKS = {
    "Asia/Tokyo": "2026-02-01 08:50:00",
    "America/St_Johns": "2026-01-31 20:20:00",
    "UTC": "2026-01-31 23:50:00",
}
PYTHON = f"from datetime import datetime\nprint(datetime.fromtimestamp({INSTANT}))"
EVERY_LANGUAGE = f"""
python main.py
date -d @{INSTANT} '+%F %T'
node -p 'new Date({INSTANT}e3).toLocaleString("sv")'
run-sql main.sql | grep :
"""
FILES = {
    "main.py": PYTHON.encode(),
    "main.sql": f"SELECT datetime({INSTANT}, 'unixepoch', 'localtime') AS t".encode(),
}


async def printed(sandbox, zone, *command, files=FILES):
    result = await sandbox.run(Job(command, files, conversation="shared", timezone=zone))
    assert result.stderr == ""
    return result.stdout.splitlines()


async def test_every_language_follows_each_jobs_zone_in_one_warm_sandbox(
    settings, opened, monkeypatch
):
    monkeypatch.setattr(pool, "RESTOCK_AFTER_SECONDS", 0)
    sandbox = opened(settings, sandbox_spares=0)
    for zone, time in WALL_CLOCKS.items():
        assert await printed(sandbox, zone, "bash", "-c", EVERY_LANGUAGE) == [time] * 4

    is_preloaded = {"main.py": b"import sys\nprint('pandas.io' in sys.modules)"}
    async with asyncio.timeout(120):
        while await printed(sandbox, "UTC", "python", "main.py", files=is_preloaded) != ["True"]:
            await asyncio.sleep(1)
    with_pandas = {
        "main.py": f"import pandas\nprint(pandas.Timestamp.fromtimestamp({INSTANT}))".encode()
    }
    for zone, time in WALL_CLOCKS.items():
        assert await printed(sandbox, zone, "python", "main.py") == [time]
        assert await printed(sandbox, zone, "python", "main.py", files=with_pandas) == [time]


async def test_code_can_name_any_zone_without_the_systems_files(settings, opened):
    script = f"""
    TZ=Asia/Tokyo date -d @{INSTANT} '+%F %T'
    python -S -c 'import zoneinfo as z; print(z.ZoneInfo("Asia/Tokyo"), *z.TZPATH)'
    echo $TZDIR
    """
    assert await printed(opened(settings, sandbox_spares=0), "UTC", "bash", "-c", script) == [
        WALL_CLOCKS["Asia/Tokyo"],
        "Asia/Tokyo /opt/threadcrew/guest/zoneinfo",
        "/opt/threadcrew/guest/zoneinfo",
    ]
