"""The contract: JavaScript and SQL run, and a final expression's value is shown."""

import sqlite3
from contextlib import closing

import pytest

from threadcrew.sandbox.interface import JobResult

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest.mark.parametrize(
    ("code", "printed"),
    [
        ("x = 6\nx * 7", "42\n"),
        ("print('a')\nsorted({2, 1})", "a\n[1, 2]\n"),
        ("f'{1}'", "1\n"),
        ("print('once')", "once\n"),
        ("'''Only a docstring.'''", ""),
        ("open('f', 'w').write('noise')", ""),
        ("def main(): return 0\nmain()", ""),
        ("map(str, [])", ""),
        ("", ""),
    ],
)
async def test_pythons_final_value(python, code, printed):
    result = await python(code, show_value=True)
    assert (result.exit_code, result.stdout, result.stderr) == (0, printed, "")


async def test_a_value_is_shown_only_when_asked_for(python):
    assert await python("6 * 7") == JobResult(0)


@pytest.mark.parametrize(
    ("code", "printed"),
    [
        ("const { two } = require('./lib');\n[two, 3].map((n) => n * 2); // Twice\n", "[ 4, 6 ]\n"),
        ("console.log('once');", "once\n"),
        ("let x\nx = 5", ""),
        ("if (false)\nconsole.log('never')", ""),
        ("const main = async () => console.log(1)\nmain()", "1\n"),
    ],
)
async def test_javascript_and_its_final_value(run, code, printed):
    files = {"main.js": code, "lib.js": "exports.two = 2;\n2"}
    assert await run(("node", "main.js"), files, show_value=True) == JobResult(0, printed)


@pytest.fixture
def sql(run):
    return lambda code, files=None: run(
        ("run-sql", "main.sql"), {"main.sql": code, **(files or {})}
    )


def database(script):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(script)
        return connection.serialize()


SHOP = database("CREATE TABLE towns (town, country); INSERT INTO towns VALUES ('Köln', 'DE');")
SALES = "town,zip,total\nKöln,01067,1200.5\nKöln,01067,3\nBern,3001,\n"
SUM = "SELECT town, zip, sum(total) AS total FROM sales_2024 JOIN towns USING (town);"
SUMMED = "town  zip    total\n----  -----  ------\nKöln  01067  1203.5\n\n"
GERMAN = "town;zip;total\r\nKöln;01067;1.200,5\r\nKöln;01067;3\r\nBern;3001;\r\n"


@pytest.mark.parametrize(
    "table",
    [
        pytest.param(SALES.encode(), id="clean"),
        pytest.param(SALES.encode("utf-8-sig"), id="byte order mark"),
        pytest.param(SALES.replace(",", "\t").encode("utf-16"), id="UTF-16 with tabs"),
        pytest.param(SALES.replace("1200.5", '"1,200.5"').encode(), id="thousands"),
        pytest.param(f"Sales,,\n\n{SALES},,\n".encode(), id="title and empty rows"),
        pytest.param(f"sep=;\r\nSales\r\n{GERMAN}".encode("cp1252"), id="German Excel"),
    ],
)
async def test_sql_joins_a_csv_file_to_a_database(sql, table):
    result = await sql(SUM, {"Sales 2024.csv": table, "shop.db": SHOP})
    assert (result.exit_code, result.stdout, result.changed) == (0, SUMMED, {})


async def test_sql_reads_several_databases(sql):
    files = {"shop.db": SHOP, "main.sqlite": database("CREATE TABLE t AS SELECT 7 AS n")}
    result = await sql("SELECT n, ';' FROM t, shop.towns -- the end", files)
    assert result.stdout.split()[-2:] == ["7", ";"]


async def test_a_changed_database_comes_back(sql):
    changed = (await sql("CREATE TABLE t AS SELECT 7 AS n;", {"shop.db": SHOP})).changed
    assert (await sql("SELECT n FROM t", changed)).stdout.split()[-1] == "7"


async def test_a_mistake_in_sql_names_its_line_and_the_real_columns(sql):
    result = await sql("SELECT 1;\n\n-- Next\nSELECT price FROM sales;", {"sales.csv": SALES})
    assert (result.exit_code, result.stderr) == (
        1,
        "main.sql, line 4: no such column: price\nThe tables are: sales(town, zip, total)\n",
    )


async def test_a_long_result_says_how_much_is_left_out(sql):
    count = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1500)"
    assert (await sql(f"{count} SELECT i FROM n")).stdout.endswith("... and 1,300 more rows\n\n")
