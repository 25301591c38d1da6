"""A value that goes round the codec names no format, and would miss its upgrades."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGES = ("core/threadcrew", "bots/threadcrew_bots", "widget/threadcrew_web")
TOUCHES_RECORDS = re.compile(r"threadcrew\.store\.(records|codec) import")
BY_HAND = re.compile(r"validate_json\(|json\.loads\(|\bvalue\b.*(dump_json|json\.dumps)\(")
MAY = {
    "store/codec.py",
    "store/interface.py",  # The index's summaries, which follow from the events.
    "store/sqlite/index.py",  # The same.
    "store/redis/drafts.py",  # Broadcast, and never stored.
    "archive/file.py",  # The header, which names the format.
    "automation/schedule_action.py",  # A call's arguments, which clients read too.
}


def test_stored_json_is_left_to_the_codec():
    by_hand = {
        path.relative_to(ROOT / package).as_posix()
        for package in PACKAGES
        for path in (ROOT / package).rglob("*.py")
        if BY_HAND.search(source := path.read_text())
        and (path.is_relative_to(ROOT / package / "store") or TOUCHES_RECORDS.search(source))
    }
    assert by_hand == MAY
