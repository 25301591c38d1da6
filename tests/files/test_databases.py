"""The tools for read-only databases, on a real PostgreSQL and on SQLite."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from tests.support.postgres import PASSWORD
from threadcrew import Settings, ThreadcrewError
from threadcrew.cli import doctor
from threadcrew.tools.databases import database_tools

TABLE = [
    "CREATE TABLE sales (day date, note text, total numeric)",
    "INSERT INTO sales VALUES ('2024-01-05', '=1+1', 10.5), ('2024-02-01', 'a, \"b\"', 20), "
    "('2024-02-09', NULL, -3)",
]
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"


@pytest.fixture(scope="module")
def shop(postgres):
    """Its user may write, so only Threadcrew stands in the way."""
    with psycopg.connect(postgres("owner")) as db:
        for statement in (*TABLE, f"CREATE USER clerk PASSWORD '{PASSWORD}'"):
            db.execute(statement)
        db.execute("GRANT ALL ON sales TO clerk; CREATE TABLE salaries (amount int)")
        db.execute("CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM sales'")
    return postgres("clerk")


@pytest.fixture(params=["postgres", "sqlite"])
def url(request):
    if request.param == "postgres":
        return request.getfixturevalue("shop")
    with closing(sqlite3.connect("my shop?.db", isolation_level=None)) as db:
        db.executescript(";".join(TABLE))
    return "sqlite:///my shop?.db"


async def call(url, tool="shop", limits=None, **arguments):
    settings = Settings(databases={"shop": {"url": url, **(limits or {})}})
    return await database_tools(settings)[tool].call(json.dumps(arguments))


async def test_the_schema_shows_only_what_may_be_read(url):
    schema = (await call(url, "shop.schema")).text
    assert schema.lower() == "sales (day date, note text, total numeric)"
    assert (await call(url, "shop.schema", table="nothing")).text == "No table matches."


async def test_a_result_is_saved_as_a_table_that_no_spreadsheet_would_run(url):
    result = await call(
        url, sql="SELECT * FROM sales WHERE '%s' > '' ORDER BY day;", save_as="../q"
    )
    assert result.files == {
        "q.csv": b"day,note,total\n2024-01-05,'=1+1,10.5\n"
        b'2024-02-01,"a, ""b""",20\n2024-02-09,,-3\n'
    }
    assert "Saved 3 rows as q.csv" in result.text and "starts with an added '" in result.text


async def test_text_that_looks_like_a_number_or_a_gap_is_to_be_read_as_text(url):
    result = await call(url, sql="SELECT '01067' AS zip, 'NA' AS land, 'Bern' AS town, 7 AS n")
    assert "dtype={'zip': str, 'land': str}, keep_default_na=False" in result.text


async def test_every_kind_of_write_is_refused(url):
    for sql in (
        "DELETE FROM sales",
        "DROP TABLE sales",
        "SELECT 1; COMMIT; DELETE FROM sales",
        "WITH gone AS (DELETE FROM sales RETURNING *) SELECT * FROM gone",
        "SELECT * INTO copied FROM sales",
        "SELECT wipe()",
        "SELECT set_config('transaction_read_only', 'off', true), wipe()",
        "ATTACH 'copied.db' AS other",
        "VACUUM INTO 'copied.db'",
        "PRAGMA user_version = 5",
    ):
        assert (await call(url, sql=sql)).failed, sql
    assert "read-only" in (await call(url, sql="DELETE FROM sales")).text
    assert (await call(url, sql="SELECT count(*) AS n FROM sales")).files["result.csv"] == b"n\n3\n"
    assert not list(Path().glob("copied*"))  # noqa: ASYNC240


async def test_a_query_over_a_limit_saves_nothing_and_says_what_to_do(url):
    many = await call(url, limits={"max_rows": 50}, sql=ENDLESS.format("i"))
    slow = await call(url, limits={"timeout": 0.2}, sql=ENDLESS.format("count(*)"))
    assert "over the limit of 50 rows" in many.text and "limit of 0.2 s" in slow.text
    assert many.failed and slow.failed and not many.files
    assert not (await call(url, limits={"max_rows": 3}, sql="SELECT * FROM sales")).failed
    assert "totl" in (await call(url, sql="SELECT totl FROM sales")).text


async def test_a_database_that_is_out_of_reach_gives_the_model_no_address(shop, caplog):
    for url in (shop.replace(PASSWORD, "a-wrong-password"), "sqlite:///no/such/private.db"):
        result = await call(url, sql="SELECT 1")
        assert result.failed and "check databases.shop.url" in result.text
        assert not any(word in result.text for word in ("clerk", "wrong", "private", "/tmp"))
    assert "authentication failed" in caplog.text and "a-wrong-password" not in caplog.text
    with pytest.raises(ThreadcrewError, match="write postgresql://"):
        Settings(databases={"shop": {"url": "mysql://localhost/shop"}})


async def test_doctor_warns_of_a_superuser(shop, postgres):
    async def trial(url):
        return await doctor._try_databases(Settings(databases={"shop": {"url": url}}))

    assert await trial(shop) == "shop answered."
    assert "superuser" in (await trial(postgres("owner"))).finding
