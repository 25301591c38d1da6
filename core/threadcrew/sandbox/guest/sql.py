"""`run-sql [--check] SCRIPT`: SQLite over the workspace's databases and its CSV files."""

import os
import re
import sqlite3
import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path

MAX_SHOWN_ROWS = 200
MAX_DATABASES = 10  # SQLite's own limit.
NO_DATA = "The workspace has no SQLite database and no CSV file."


def main(arguments: list[str]) -> None:
    script = Path(arguments[-1])
    text = script.read_text(encoding="utf-8-sig")
    if arguments[0] == "--check":
        _check(script, text)
        return
    files = sorted(path for path in Path().rglob("*") if path.is_file())
    databases = [path for path in files if _is_database(path)][:MAX_DATABASES]
    tables = _named([path for path in files if path.suffix.lower() in (".csv", ".tsv")])
    connection = _connect(databases)
    for name, path in tables.items():
        # A table of the database, or one that the script makes, would be hidden by this one.
        is_made = re.search(rf"(?i)create\s+table\s+(if not exists\s+)?\W?{name}\b", text)
        is_named = re.search(rf"(?i)\b{name}\b", text)
        if is_named and not is_made and name in _tables_of(connection):
            print(f"{name} is the database's table, and not {path}.", file=sys.stderr)
        elif is_named and not is_made:
            if others := [n for n, p in tables.items() if _name_for(p) == name and p != path]:
                print(f"{name} is {path}. See also {', '.join(others)}.", file=sys.stderr)
            _load(connection, "temp" if len(databases) == 1 else "main", name, path)
    for line, statement in _statements(text):
        try:
            _show(connection.execute(statement))
        except sqlite3.Error as error:
            known = {**dict.fromkeys(tables, ""), **_tables_of(connection)}
            there_are = "; ".join(name + columns for name, columns in known.items())
            hint = f"The tables are: {there_are}" if known else NO_DATA
            sys.exit(f"{script}, line {line}: {error}" + f"\n{hint}" * ("no such" in str(error)))
    connection.close()


def _check(script: Path, text: str) -> None:
    connection = sqlite3.connect(":memory:")
    for line, statement in _statements(text):
        try:
            connection.execute(f"EXPLAIN {statement}")
        except sqlite3.Error as error:
            if re.search("syntax error|incomplete input|unrecognized token", str(error)):
                sys.exit(f"{script}, line {line}: {error}")


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Each statement, with the line that it starts on."""
    start, line = 0, 1
    for end in [*(semicolon.end() for semicolon in re.finditer(";", text)), len(text)]:
        statement = text[start:end]
        if end == len(text) or sqlite3.complete_statement(statement):
            preamble = re.match(r"(?s)(?>\s|;|--[^\n]*|/\*.*?\*/)*+", statement)
            assert preamble
            if rest := statement[preamble.end() :]:
                yield line + preamble[0].count("\n"), rest
            start, line = end, line + statement.count("\n")


def _is_database(path: Path) -> bool:
    """This look does not count as the script's use of the file."""
    unseen = os.O_NOATIME if path.stat().st_uid == os.getuid() else 0  # Only its owner may ask.
    with os.fdopen(os.open(path, os.O_RDONLY | unseen), "rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def _name_for(path: Path) -> str:
    return re.sub(r"\W+", "_", path.stem).strip("_").lower() or "data"


def _named(paths: list[Path]) -> dict[str, Path]:
    """Of files that come to one name, the nearest the top has it, and the next gets `_2`."""
    tables: dict[str, Path] = {}
    for path in sorted(paths, key=lambda path: len(path.parts)):
        names = (_name_for(path) + f"_{number}" * (number > 1) for number in count(1))
        tables[next(name for name in names if name not in tables)] = path
    return tables


def _connect(databases: list[Path]) -> sqlite3.Connection:
    """A lone database is the main one, so that new tables go into it."""
    if len(databases) == 1:
        return sqlite3.connect(databases[0].absolute(), isolation_level=None)
    connection = sqlite3.connect(":memory:", isolation_level=None)
    taken = {"main", "temp"}
    for path in databases:
        name = _name_for(path)
        while name in taken:
            name += "_db"
        taken.add(name)
        connection.execute("ATTACH ? AS ?", (str(path.absolute()), name))
    return connection


def _tables_of(connection: sqlite3.Connection) -> dict[str, str]:
    """Each table's name, with its columns in brackets."""
    found = {}
    for _, schema, _ in connection.execute("PRAGMA database_list").fetchall():
        query = f"SELECT name FROM {_quoted(schema)}.sqlite_master WHERE type IN ('table', 'view')"
        for (name,) in connection.execute(query).fetchall():
            columns = connection.execute("SELECT name FROM pragma_table_info(?)", (name,))
            found[name.lower()] = f"({', '.join(column for (column,) in columns)})"
    return found


def _load(connection: sqlite3.Connection, schema: str, name: str, path: Path) -> None:
    from .tables import read_table  # It needs pandas, which is slow to import.

    try:
        types, rows = read_table(path)
    except ValueError as error:
        print(f"{path} cannot be read as a table ({error}). Use Python for it.", file=sys.stderr)
        return
    columns = ", ".join(f"{_quoted(column)} {kind}" for column, kind in types.items())
    connection.execute("BEGIN")
    connection.execute(f"CREATE TABLE {schema}.{_quoted(name)} ({columns})")
    connection.executemany(
        f"INSERT INTO {_quoted(name)} VALUES ({','.join('?' * len(types))})", rows
    )
    connection.execute("COMMIT")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _show(cursor: sqlite3.Cursor) -> None:
    if not cursor.description:
        return
    rows = [[_cell(value) for value in row] for row in cursor.fetchmany(MAX_SHOWN_ROWS)]
    header = [column[0] for column in cursor.description]
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, ["-" * width for width in widths], *rows):
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    if unshown := sum(1 for _ in cursor):
        print(f"... and {unshown:,} more rows")
    print()


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"
    return "NULL" if value is None else str(value)
