"""A run of eight steps with every kind in it, for each place where people watch one."""

from tests.support.threads import edit_file, read_file, run_code, write_file
from threadcrew.testing import tool_call

TASK = "Fix the total in report.py and chart the sales"
FILES = {
    "sales.csv": b"region,units,price\nNorth,30,12\nSouth,45,12\n",
    "report.py": b'''"""Sales figures."""

import csv


def rows():
    with open("sales.csv") as file:
        return list(csv.DictReader(file))


def total():
    return sum(int(row["units"]) + int(row["price"]) for row in rows())
''',
}
TOTAL = "import report\nprint('Total:', report.total())"
CHART = "open('chart.png', 'w').write('bars')\nopen('scratch.txt', 'w').write('x')"
QUESTION = "Which currency are the prices in?"
CHOICES = ["Euros", "stop"]
ANSWER = "The total is **900 euros**, now that it multiplies. That is 37% above last year."


def replies(chart=CHART):
    return [
        read_file("report.py"),
        edit_file("report.py", '"]) + int', '"]) * int'),
        run_code("open('half.txt', 'w').write('1')\n" + TOTAL + ".sum", title="Try the fix"),
        run_code(TOTAL, title="Work out the total"),
        tool_call("ask_person", question=QUESTION, choices=CHOICES),
        run_code(chart, title="Chart the sales"),
        write_file("NOTES.md", "The total added where it should multiply.\n"),
        tool_call("deliver", paths=["chart.png", "report.py"]),
        ANSWER,
        ANSWER,  # It is sent back once, for its 37%.
    ]
