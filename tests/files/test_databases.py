"""The tools for read-only databases, on a real PostgreSQL, a real MariaDB and SQLite."""

import json
import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from itertools import product
from pathlib import Path

import psycopg
import pytest

from tests.support.postgres import PASSWORD
from threadcrew import Settings, ThreadcrewError
from threadcrew.cli import doctor
from threadcrew.tools.databases import database_tools
from threadcrew.tools.databases.catalogue import Column, Key, Table
from threadcrew.tools.databases.listing import MAX_CHARACTERS, listing

TABLE = [
    "CREATE TABLE sales (day date, note text, total real)",
    "INSERT INTO sales VALUES ('2024-01-05', '=1+1', 10.5), ('2024-02-01', 'a, \"b\"', 20), "
    "('2024-02-09', NULL, -3)",
]
KEYED = [
    "CREATE TABLE salaries (id int PRIMARY KEY)",
    "CREATE TABLE buyers (id int PRIMARY KEY)",
    """CREATE TABLE orders ( -- One for each basket
        year int, n int, clerk int,
        buyer int, -- Who pays
        PRIMARY KEY (n, year), FOREIGN KEY (buyer) REFERENCES buyers (id),
        FOREIGN KEY (clerk) REFERENCES salaries (id))""",
    "INSERT INTO orders (year, n) VALUES (2024, 1), (2024, 2)",
]
READABLE = ("sales", "buyers", "orders")
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"


@pytest.fixture(scope="module")
def shop(postgres):
    """Its user may write, so only Threadcrew stands in the way."""
    with psycopg.connect(postgres("owner")) as db:
        for statement in (*TABLE, *KEYED, f"CREATE USER clerk PASSWORD '{PASSWORD}'"):
            db.execute(statement)
        db.execute(f"GRANT ALL ON {', '.join(READABLE)} TO clerk; ANALYZE")
        db.execute("COMMENT ON TABLE orders IS 'One for each basket'")
        db.execute("COMMENT ON COLUMN orders.buyer IS 'Who pays'")
        db.execute("CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM sales'")
    return postgres("clerk")


@pytest.fixture(scope="module")
def maria(mariadb):
    """A function from a user's name to an address. `clerk` may write, and `boss` do anything."""
    for statement in (
        "CREATE DATABASE shop",
        "USE shop",
        *TABLE,
        *KEYED,
        "ALTER TABLE sales ENGINE = MyISAM",  # No rollback would hide a write.
        "ALTER TABLE orders COMMENT 'One for each basket', MODIFY buyer int COMMENT 'Who pays'",
        "CREATE FUNCTION wipe() RETURNS int DETERMINISTIC BEGIN DELETE FROM sales; RETURN 1; END",
        *(
            f"CREATE USER {user} IDENTIFIED BY '{PASSWORD}/é'"
            for user in ("clerk", "boss", "reader")
        ),
        *(f"GRANT SELECT, DELETE, DROP ON {table} TO clerk" for table in READABLE),
        "GRANT EXECUTE ON FUNCTION wipe TO clerk",
        "GRANT ALL ON *.* TO boss",
        "GRANT SELECT (day, note) ON sales TO reader",
        "ANALYZE TABLE orders",
    ):
        mariadb.cursor().execute(statement)
    return lambda user: f"mariadb://{user}:{PASSWORD}%2Fé@127.0.0.1:{mariadb.port}/shop"


@pytest.fixture(params=["postgres", "mariadb", "sqlite"])
def url(request):
    if request.param == "postgres":
        return request.getfixturevalue("shop")
    if request.param == "mariadb":
        return request.getfixturevalue("maria")("clerk")
    with closing(sqlite3.connect("my shop?.db", isolation_level=None)) as db:
        db.executescript(";".join([*TABLE, *KEYED[1:], "CREATE VIEW broken AS SELECT * FROM gone"]))
    return "sqlite:///my shop?.db"


async def call(url, tool="shop", limits=None, **arguments):
    settings = Settings(databases={"shop": {"url": url, **(limits or {})}})
    return await database_tools(settings)[tool].call(json.dumps(arguments))


async def test_the_schema_gives_comments_keys_and_sizes_of_only_what_may_be_read(url):
    schema = (await call(url, "shop.schema")).text
    assert re.sub(r" (?i:int)\S*", " int", schema).startswith(
        "buyers" + " (about 0 rows)" * url.startswith("sqlite") + "\n"
        "  id int primary key\n"
        "orders (about 2 rows) -- One for each basket\n"
        "  year int\n  n int\n  clerk int\n"
        "  buyer int references buyers(id) -- Who pays\n"
        "  (n, year) primary key\n"
        "sales (about 3 rows)\n  day date\n"
    )
    assert "salaries" not in schema
    assert "Referred to by: orders" in (await call(url, "shop.schema", table="Buyers")).text
    assert (await call(url, "shop.schema", table="nothing")).text == "No table matches."


def test_each_of_500_tables_can_be_found_and_no_listing_is_long():
    words = ["".join(letters) for letters in product("klmnp", "aeiou", "rstvw", "aeio")]
    columns = [Column(f"column_{n}", "numeric", "") for n in range(15)]
    tables = [Table(f"sales.{w}_history", columns, [], "", n, False) for n, w in enumerate(words)]
    tables[3] = replace(tables[3], columns=[Column("state", "text", "Whether they churned")])
    tables[4] = replace(tables[4], keys=[Key(("column_0",), tables[0].name, ())])

    def shown(wanted):
        text = listing(tables, wanted)
        assert len(text) <= MAX_CHARACTERS
        return text

    assert "500 tables" in shown("") and "history" in shown("column_1, history")
    assert shown("").splitlines()[2:4] == [
        "sales.kara_history (about 0 rows)",
        "sales.puwo_history (about 499 rows)",
    ]
    assert shown("churn").startswith("sales.karo_history") and "state text" in shown("churn")
    assert shown("kare_history, SALES.puwo_history").count("column_14 numeric") == 2
    assert shown("sales.k").count("_history") == 100


async def test_a_result_is_saved_as_a_table_that_no_spreadsheet_would_run(url):
    result = await call(
        url, sql="SELECT * FROM sales WHERE '%s' > '' ORDER BY day;", save_as="../q"
    )
    assert result.files == {
        "q.csv": b"day,note,total\n2024-01-05,'=1+1,10.5\n"
        b'2024-02-01,"a, ""b""",20.0\n2024-02-09,,-3.0\n'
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


async def test_mariadb_refuses_all_but_a_query_even_to_a_user_who_may_do_anything(maria, mariadb):
    out = Path.cwd() / "copied"
    for sql in (
        f"SELECT * FROM sales INTO OUTFILE '{out}'",
        f"SELECT 1 /*!50000 INTO DUMPFILE '{out}' */",
        f"SELECT 1) INTO OUTFILE '{out}' -- ",
        f"LOAD DATA LOCAL INFILE '{__file__}' INTO TABLE sales",
        "SELECT 1); DELETE FROM sales; SELECT (1",
        "SET GLOBAL max_connections = 77",
        "SET STATEMENT tx_read_only = 0 FOR TRUNCATE sales",
        "BEGIN NOT ATOMIC SET tx_read_only = 0; COMMIT; DELETE FROM sales; END",
        "CREATE TABLE copied AS SELECT 1",
        "SELECT wipe()",
    ):
        result = await call(maria("boss"), sql=sql)
        assert result.failed and "read-only" in result.text, sql
    with mariadb.cursor() as cursor:
        cursor.execute("SELECT count(*), @@max_connections = 77 FROM sales")
        assert cursor.fetchone() == (3, 0) and not out.exists()


async def test_mariadb_gives_a_result_whole_or_not_at_all(maria):
    count = "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 2000) "
    count += "SELECT max(i) AS n, TIME '838:59:59' AS n FROM n -- The default stops at 1,000."
    assert (await call(maria("clerk"), sql=count)).files["result.csv"] == b"n,n\n2000,838:59:59\n"
    slept = await call(maria("clerk"), limits={"timeout": 0.2}, sql="SELECT SLEEP(30)")
    assert "limit of 0.2 s" in slept.text and not slept.files


async def test_a_table_that_may_not_be_read_is_refused_without_the_users_name(shop, maria):
    for url in (shop, maria("clerk")):
        refused = await call(url, sql="SELECT * FROM salaries")
        assert "denied" in refused.text and "clerk" not in refused.text


async def test_a_query_over_a_limit_saves_nothing_and_says_what_to_do(url):
    endless = f"SELECT 1 FROM {', '.join(f'sales t{n}' for n in range(25))}"
    many = await call(url, limits={"max_rows": 50, "timeout": 3600}, sql=endless)
    slow = await call(url, limits={"timeout": 0.2}, sql=ENDLESS.format("count(*)"))
    assert "over the limit of 50 rows" in many.text and "limit of 0.2 s" in slow.text
    assert many.failed and slow.failed and not many.files
    assert not (await call(url, limits={"max_rows": 3}, sql="SELECT * FROM sales")).failed
    assert "totl" in (await call(url, sql="SELECT totl FROM sales")).text


async def test_a_database_that_is_out_of_reach_gives_the_model_no_address(shop, maria, caplog):
    wrong = [url.replace(PASSWORD, "a-wrong-password") for url in (shop, maria("clerk"))]
    misspelt = shop.replace(PASSWORD, "a-wrong-password%zz")
    for url in (*wrong, misspelt, "sqlite:///no/such/private.db"):
        result = await call(url, sql="SELECT 1")
        assert result.failed and "check databases.shop.url" in result.text
        assert not any(word in result.text for word in ("clerk", "wrong", "private", "/tmp"))
    assert "authentication failed" in caplog.text and "a-wrong-password" not in caplog.text


@pytest.mark.parametrize(
    "url",
    [
        "oracle://me:secret@db/shop",
        "mysql://me:secret@db",
        "mysql://me:secret/1@db/shop",
        "mysql://me:12/secret@db/shop",
        "mysql://me:secret@db/shop?local_infile=1",
    ],
)
def test_a_wrong_address_is_refused_without_being_quoted(url):
    with pytest.raises(ThreadcrewError, match=r"write .*://USER:PASSWORD@HOST") as refused:
        Settings(databases={"shop": {"url": url}})
    assert "secret" not in str(refused.value)


async def test_doctor_warns_of_a_user_who_may_do_too_much(shop, postgres, maria):
    async def trial(url):
        return await doctor._try_databases(Settings(databases={"shop": {"url": url}}))

    assert await trial(shop) == await trial(maria("reader")) == "shop answered."
    assert "DELETE, DROP" in (await trial(maria("clerk"))).finding
    assert "ALL PRIVILEGES" in (await trial(maria("boss"))).finding
    assert "superuser" in (await trial(postgres("owner"))).finding
