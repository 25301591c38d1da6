"""From an archive to a patch."""

import pytest

from tests.support.projects import SHOP, applied, tarred, under, zipped
from tests.support.threads import (
    ADA,
    Thread,
    edit_file,
    python,
    run_code,
    team,
    together,
    write_file,
)
from threadcrew.conversation.wording import card_terms
from threadcrew.crew.crew import internals
from threadcrew.display import answer_files
from threadcrew.errors import InvalidInput
from threadcrew.store.codec import encode
from threadcrew.testing import tool_call

ZIP = {"shop.zip": zipped(under("shop-main", SHOP))}
PRICE = "shop-main/src/shop/price.py"
FIX = edit_file(PRICE, "net * 2", "net * 6 // 5")
FIXED = SHOP | {"src/shop/price.py": b"def gross(net):\n    return net * 6 // 5\n"}
LITTER = """cd shop-main; mkdir -p build/lib src/shop.egg-info src/shop/build
touch build/lib/a.py src/shop.egg-info/PKG-INFO .coverage src/shop/fast.so src/shop/build/tool.py
"""


def shell(code):
    return run_code(code, language="bash")


@pytest.fixture
def ask(threads):
    def ask(of, *replies, files=ZIP, **options):
        return threads.ask(of, "Fix the tax", *replies, files=files, actions=True, **options)

    return ask


async def test_a_bug_goes_from_zip_to_patch_in_one_click_and_later_runs_add_to_it(ask, tmp_path):
    tests = shell("cd shop-main && pytest -q")
    thread = await ask(
        "coder",
        *(tests, FIX, tests, run_code("import shop.price\nprint(shop.price.gross(50))"), "Fixed."),
        "It is in price.py.",
        shell(f"{LITTER}rm AGENTS.md; printf '\\0' > 'a logo.png'"),
        tool_call("deliver", paths=[]),
        "Tidied.",
    )
    assert "shop-main/src/shop/: __init__.py, price.py" in thread.prompt()
    assert "Amounts are in cents.\n</data>" in thread.prompt()
    assert card_terms(thread.card)["Files"] == "shop-main/ (7 files), shop.zip"

    await thread.approve(rest_of_run=True)
    assert "1 failed" in thread.printed[0] and "1 passed" in thread.printed[1]
    assert thread.printed[2] == "60\n"
    assert thread.paths == ["shop-main.patch", PRICE]
    assert applied(await thread.file("shop-main.patch"), SHOP, tmp_path / "first") == FIXED
    assert "+    return net * 6 // 5" in thread.end.diff

    await thread.say("Where was it?")
    assert thread.paths == []

    await (await thread.say("Tidy up")).approve()
    made = {"a logo.png": b"\0", "src/shop/build/tool.py": b""}
    assert thread.paths == ["shop-main.patch", *under("shop-main", made)]
    assert [file.path for file in answer_files(thread.end)] == ["shop-main.patch"]
    expected = {path: it for path, it in FIXED.items() if path != "AGENTS.md"} | made
    assert applied(await thread.file("shop-main.patch"), SHOP, tmp_path / "second") == expected


async def test_checks_run_the_projects_own_tests_in_its_folder_as_they_were_sent(ask):
    options = SHOP["pyproject.toml"] + b"addopts = '--no-such-plugin'\n"
    commands = ["pytest -q -o addopts= tests", "cd shop-main && ./run"]
    project = SHOP | {"pyproject.toml": options, "run": b"#!/bin/sh\ntest -d src"}
    thread = await ask(
        team(attached_tests=True, checks=[{"command": each} for each in commands]),
        edit_file("shop-main/tests/rate.txt", "120", "200"),
        shell("echo 200 > shop-main/tests/rate.txt; rm shop-main/tests/test_price.py"),
        "Done.",
        FIX,
        "Fixed.",
        files={"shop.tgz": tarred(under("shop-main", project))},
    )
    assert "belongs to a check" in thread.results[0]
    checks = thread.all("check_finished")
    assert [check.passed for check in checks] == [False, True, False, True, True, True]
    assert (checks[-1].name, checks[-1].supplied_by) == ("tests pass: shop-main", "person")
    assert thread.outcome == "verified" and thread.paths == ["shop-main.patch", PRICE]


async def test_a_project_is_imported_in_place_of_an_installed_copy(ask):
    project = {"setup.py": b"", "src/dateutil/__init__.py": b"OURS = 1\n", "types.py": b"1 / 0"}
    code = "import dateutil; print(dateutil.OURS)"
    steps = together(run_code(f"import numpy\n{code}"), shell(f"python -c '{code}'"))
    thread = await ask(team(), steps, "Done.", files={"it.zip": zipped(project)})
    assert thread.printed == ["1\n", "1\n"] and thread.paths == []


async def test_a_file_that_is_written_whole_keeps_its_line_ends(ask):
    files = {"it.zip": zipped({"a.py": b"x = 1\r\ny = 2\r\n"})}
    thread = await ask(team(), write_file("it/a.py", "x = 1\ny = 3\n"), "Done.", files=files)
    assert (await thread.file("it.patch")).endswith(b" x = 1\r\n-y = 2\r\n+y = 3\r\n")


async def test_a_large_project_gives_a_small_card_and_prompt(ask):
    project = SHOP | {f"src/shop/part_{n % 60}/module_{n}.py": b"%d" % n for n in range(893)}
    files = {"shop.zip": zipped(project)}
    thread = await ask("coder", write_file("shop/new.py", "1"), shell("true"), files=files)
    assert thread.card.folders == {"shop": 900} and len(encode(thread.card)) < 2000
    assert len(thread.prompt(0)) < 11_000


async def test_one_that_stays_packed_is_listed_with_the_reason(ask):
    files = {"bad.tar.gz": tarred(SHOP | {"../up.py": b""}), "data.zip": zipped({"a.csv": b"x\n1"})}
    thread = await ask(team(), "I see.", files=files)
    [notice] = thread.all("notice")
    assert (
        notice.text == "bad.tar.gz was not unpacked, because a path in it leads outside its folder."
    )
    for words in ("The cause: '../up.py'", "A tar archive of 8 file(s)", "'a.csv', 3 bytes"):
        assert words in thread.prompt()
    assert not thread.all("files_inspected")[0].projects


async def test_a_recipe_gets_the_archive_alone(threads):
    count = python(
        "import os, zipfile\n"
        "print(len(zipfile.ZipFile('shop.zip').namelist()), os.path.isdir('shop-main'))"
    )
    thread = await threads.ask(team(), "Count", count, "Seven.", files=ZIP)
    recipes = internals(thread.crew).recipes
    await recipes.save(thread.id, "count", by=ADA)
    again = await Thread(thread.crew, await recipes.start("count", by=ADA, files=ZIP), None).pause()
    assert (thread.printed, again.printed) == (["7 True\n"], ["7 False\n"])


async def test_work_on_the_unpacked_files_cannot_become_a_recipe(ask):
    thread = await ask(team(), shell(f"wc -l {PRICE}"), "It has 2 lines.")
    with pytest.raises(InvalidInput, match="a recipe never unpacks"):
        await internals(thread.crew).recipes.save(thread.id, "lines", by=ADA)
