"""Prints what is unpaid in each band of lateness. Usage: age.py FILE DATE"""

import csv
import sys
from bisect import bisect_left
from datetime import date
from decimal import Decimal
from pathlib import Path

LAST_DAYS = (0, 30, 60)
BANDS = ("Not yet overdue", "1 to 30 days", "31 to 60 days", "Over 60 days")

today, totals = date.fromisoformat(sys.argv[2]), dict.fromkeys(BANDS, Decimal(0))
with Path(sys.argv[1]).open(newline="", encoding="utf-8-sig") as file:
    for row in csv.DictReader(file):
        late = (today - date.fromisoformat(row["due"])).days
        totals[BANDS[bisect_left(LAST_DAYS, late)]] += Decimal(row["unpaid"])
for band, total in totals.items():
    print(f"{band}: {total:.2f}")
