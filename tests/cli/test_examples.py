"""Each command in examples/README.md, as written there, with a model that needs correcting."""

import json
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from tests.support.providers import Reply
from tests.support.threads import bash, python

EXAMPLES = Path(__file__).parents[2] / "examples"
COMMANDS = re.findall(r"\| `(.+)` \|", (EXAMPLES / "README.md").read_text())

SEARCH = "from bisect import {0}\nprint({0}([1, 3, 5, 7, 9], 7))"
SORT = """def sort(items):
    if not items:
        return []
    first, *rest = items
    return sort([n for n in rest if n {} first]) + [first] + sort([n for n in rest if n > first])"""
SCRAPER = """import re, urllib.request
page = urllib.request.urlopen("{}").read().decode()
items = re.findall(r'"name">(.*?)<.*?"price">(.*?)<', page)
print("cheapest", min(items, key=lambda item: float(item[1]))[0], sep="=")"""
SLUGIFY = "def slugify(text):\n    return text.lower().strip('!').replace(' ', '-')"
PROPOSAL = (
    "Six hours is too long for a nightly import, and the cause is usually a few slow steps. I cut "
    "a shop's nightly import from four hours to twelve minutes. Could you send me last night's log?"
)


def passes(rules):
    verdict = {"passes": True, "quote": "", "fix": ""}
    return json.dumps({f"rule_{number + 1}": verdict for number in range(rules)})


def order(quantity):
    return Reply(calls=[("order", {"item": "toaster", "quantity": quantity})])


def scraping(request):
    address = re.search(r"http://localhost:\d+/", str(request.body))[0]
    return python(SCRAPER.format(address))


def repeating_the_output(request):
    return re.search(r"cheapest=(\w+)\\n", str(request.body))[1]


# A word of the command, the model's replies, and what the person must see.
SCRIPTS = {
    "binary_search": (
        [
            python(SEARCH.format("bisect")),
            "NOT APPROVED",
            python(SEARCH.format("bisect_left")),
            "APPROVED",
        ],
        ["Output: 4", "Output: 3", "completed: Reviewer approved."],
    ),
    "sort.yaml": (
        [python(SORT.format("<")), python(SORT.format("<="))],
        ["test_duplicates", "CodeRepairAgent", "Verified.", "2 attempts"],
    ),
    "backup.yaml": (
        [bash("tar -czf backup.tar.gz examples/*.py"), bash("tar -czf backup.tar.gz examples")],
        ["✗ the backup restores", "Verified."],
    ),
    "devops": (
        [bash("pg_dump shop > shop.sql"), "Run it nightly."],
        ["Not run", "Run it nightly."],
    ),
    "headline.yaml": (
        ["A Revolutionary kettle", passes(1), "Tea in 45 seconds", passes(1)],
        ['Found: "Revolutionary"', "Verified."],
    ),
    "editor": (
        ["Dear Sir, hire me.", passes(2), PROPOSAL, passes(2)],
        ["end with a question", "Verified."],
    ),
    "registered_function": (
        [Reply(calls=[("stock_level", {"item": "toaster"})]), order(50), order(10), "Ordered."],
        ["Ordered. {'kettle': 12, 'toaster': 10}"],
    ),
    "tasks.yaml": (
        [python("print(1060)"), "1060.", python("print('North')"), "North.", python(SLUGIFY)],
        ["Solved", "1 of 3 (33%)", "1 of 1 (100%)"],
    ),
    "scrape.py": ([scraping, repeating_the_output], ["completed: Toaster"]),
}


@pytest.mark.parametrize("command", COMMANDS)
def test_example(command, threadcrew, provider, capfd):
    shutil.copytree(EXAMPLES, "examples")
    [(replies, expected)] = [script for word, script in SCRIPTS.items() if word in command]
    provider.script(*replies)
    program, *arguments = shlex.split(command)
    if program == "python":
        runpy.run_path(arguments[0])
        shown = capfd.readouterr().out
    else:
        shown = threadcrew(*arguments, "--yes").stdout
    assert [text for text in expected if text not in shown] == [], shown
    assert not provider.unused


def test_every_script_has_its_example():
    assert len(COMMANDS) == len(SCRIPTS)
