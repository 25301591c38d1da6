"""Following a preview's instructions gives the clean table, or the preview names the doubt."""

import json
import re

from threadcrew.files import previews
from threadcrew.sandbox.interface import Job

HEADER = "day,city,zip,units,price"
ROWS = [
    "2024-01-05,Zürich,01234,3,1234.5",
    "2024-01-17,Besançon,10001,1200,19.99",
    "2024-02-03,Málaga,02139,-2,0.75",
]
CLEAN = "\n".join([HEADER, *ROWS, ""])
GERMAN = """day;city;zip;units;price
05.01.2024;Zürich;01234;3;1.234,5
17.01.2024;Besançon;10001;1.200;19,99
03.02.2024;Málaga;02139;-2;0,75
"""
EXPECTED = {
    "day": ["M", "2024-01-05 00:00:00", "2024-01-17 00:00:00", "2024-02-03 00:00:00"],
    "city": ["O", "Zürich", "Besançon", "Málaga"],
    "zip": ["O", "01234", "10001", "02139"],
    "units": ["i", "3", "1200", "-2"],
    "price": ["f", "1234.5", "19.99", "0.75"],
}

FOLLOW = """
import json, pandas as pd
tables = {}
for path, code in json.load(open("instructions")).items():
    exec(code, names := {"pd": pd, "json": json})
    tables[path] = {str(n): [v.dtype.kind, *map(str, v)] for n, v in names["df"].items()}
print(json.dumps(tables))
"""
MAKE_WORKBOOKS = """
from datetime import date
from openpyxl import Workbook
header = ["day", "city", "zip", "units", "price"]
rows = [
    [date(2024, 1, 5), "Zürich", "01234", 3, 1234.5],
    [date(2024, 1, 17), "Besançon", "10001", 1200, 19.99],
    [date(2024, 2, 3), "Málaga", "02139", -2, 0.75],
]
def save(name, *sheets):
    book = Workbook()
    book.remove(book.active)
    for sheet in sheets:
        page = book.create_sheet()
        for row in sheet:
            page.append(row)
    book.save(name)
save("clean.xlsx", [header, *rows])
save("report.xlsx", [[], [None, "Sales"], [], *([None, *row] for row in (header, *rows)), [],
    [None, "Total", None, None, 1201, 1255.24]])
save("gaps.xlsx", [header, rows[0], [], *rows[1:]])
save("later sheet.xlsx", [], [["Read me"]], [header, *rows])
save("typed as text.xlsx", [header, *([f"{r[0]:%d.%m.%Y}", *r[1:4], str(r[4]).replace(".", ",")]
    for r in rows)])
save("really a workbook.csv", [header, *rows])
"""


def with_dates(*dates):
    return "\n".join([HEADER, *(f"{day}{row[10:]}" for day, row in zip(dates, ROWS, strict=True))])


async def follow(sandbox, files):
    """Each file's preview, and the table that the preview's last instructions give."""
    files = {path: it if isinstance(it, bytes) else it.encode() for path, it in files.items()}
    texts = {path: each.text for path, each in (await previews.describe(sandbox, files)).items()}
    assert texts.keys() == files.keys()
    code = {
        path: re.findall(r"```python\n(.*?)\n```\n", text, re.S) for path, text in texts.items()
    }
    instructions = json.dumps({path: found[-1] for path, found in code.items() if found}).encode()
    result = await sandbox.run(
        Job(("python", "-c", FOLLOW), files | {"instructions": instructions})
    )
    assert result.exit_code == 0, result.stderr
    return texts, json.loads(result.stdout)


async def assert_all_are_the_clean_table(sandbox, files):
    texts, tables = await follow(sandbox, files)
    for path, text in texts.items():
        assert tables.get(path) == EXPECTED and "Ambiguous" not in text, f"{path}: {text}"
    return texts


async def test_encodings_and_separators(sandbox):
    texts = await assert_all_are_the_clean_table(
        sandbox,
        {
            "clean.csv": CLEAN,
            'it\'s "odd" (1).CSV': CLEAN.replace("\n", "\r"),
            "bom.csv": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
            "windows.csv": CLEAN.encode("cp1252"),
            "unicode text.txt": CLEAN.replace(",", "\t").encode("utf-16"),
            "no bom.csv": CLEAN.encode("utf-16-le"),
            "really tabs.xls": CLEAN.replace(",", "\t"),
            "pipes.csv": CLEAN.replace(",", "|"),
            "spaces.csv": CLEAN.replace(",", ", "),
            "told.csv": f"sep=;\n{GERMAN}",
            "german.csv": GERMAN.encode("cp1252"),
            "french.csv": GERMAN.replace(";1.2", ";1\xa02"),
            "swiss.csv": CLEAN.replace(",1234.5", ",1'234.5").replace(",1200", ",1'200"),
            "quoted.csv": CLEAN.replace("1234.5", '"1,234.5"').replace("1200", '"1,200"'),
            "money.csv": re.sub(r"(?m),([\d.]+)$", r",$\1", CLEAN).replace(",-2", ",(2)"),
        },
    )
    assert "3 rows. Columns: 'day' (datetime), 'city' (text), 'zip' (text)" in texts["clean.csv"]
    assert "2024-01-05,Zürich,01234,3,1234.5" in texts["german.csv"]


async def test_json_records_get_the_same_care(sandbox):
    types = (str, str, str, int, float)
    rows = [
        {key: kind(it) for key, kind, it in zip(EXPECTED, types, row.split(","), strict=True)}
        for row in ROWS
    ]
    clean = json.dumps(rows, ensure_ascii=False)
    await assert_all_are_the_clean_table(
        sandbox,
        {
            "clean.json": clean,
            "windows.json": clean.encode("utf-16"),
            "lines.jsonl": "\r\n".join(map(json.dumps, rows)),
            "wrapped.json": json.dumps({"links": [{"rel": "next"}], "data": {"items": rows}}),
            "as text.json": re.sub(r'("price": )([\d.]+)', r'\1"\2"', clean),
            "partly text.json": clean.replace("1200", '"1200"').replace("19.99", '"$19.99"'),
            "day first.json": re.sub(r"(\d{4})-(\d\d)-(\d\d)", r"\3/\2/\1", clean),
            "padded.json": clean.replace("Zürich", " Zu\u0308rich "),
        },
    )
    texts, tables = await follow(
        sandbox,
        {
            "gaps.json": '[{"id": "7", "n": 1.5}, {"id": "8", "n": "n/a"}, {"id": "9", "n": null}]',
            "doubts.json": '[{"day": "01/02/2024", "n": 1}, {"day": "03/04/2024", "n": "few"}]',
            "cut.jsonl": '{"a": 1}\n{"a": 2}\n{"a": ',
        },
    )
    assert tables["gaps.json"] == {"id": ["O", "7", "8", "9"], "n": ["f", "1.5", "nan", "nan"]}
    assert "may be day first" in texts["doubts.json"] and "numbers and text" in texts["doubts.json"]
    assert "not valid JSON (Expecting value: line 3 " in texts["cut.jsonl"]


async def test_titles_gaps_totals_and_dates(sandbox):
    first, *others = ROWS
    await assert_all_are_the_clean_table(
        sandbox,
        {
            "title.csv": f"Sales by city\n\n{CLEAN}",
            "padded title.csv": f"Sales,,,,\nExported,2024-03-01,,,\n,,,,\n{CLEAN}",
            "groups.csv": f"When,Where,,How much,\n{CLEAN}",
            "units.csv": "\n".join([HEADER, ",,,pcs,EUR", *ROWS]),
            "gaps.csv": "\n".join([HEADER, first, "", ",,,,", *others, ",,,,"]),
            "total.csv": f"{CLEAN}Total,,,1201,1255.24\n\nSource: the shop",
            "trailing.csv": "\n".join([HEADER, *(f"{row}," for row in ROWS)]),
            "empty column.csv": CLEAN.replace("\n", ",\n"),
            "padded.csv": CLEAN.replace("city", "city ").replace("Zürich", " Zu\u0308rich "),
            "day first.csv": with_dates("05/01/2024", "17/01/2024", "03/02/2024"),
            "month first.csv": with_dates("1/5/24", "1/17/24", "2/3/24"),
            "named.csv": with_dates("5 Jan 2024", "17 Jan 2024", "3 Feb 2024"),
            "serial.csv": with_dates(45296, 45308, 45325),
            "compact.csv": with_dates(20240105, 20240117, 20240203),
        },
    )


async def test_workbooks(sandbox):
    made = (await sandbox.run(Job(("python", "-c", MAKE_WORKBOOKS)))).changed
    texts = await assert_all_are_the_clean_table(sandbox, made)
    assert len(made) == 6 and "the sheets 'Sheet', 'Sheet1', 'Sheet2'" in texts["later sheet.xlsx"]


async def test_what_is_ambiguous_is_named(sandbox):
    doubts = {
        with_dates("05/01/2024", "07/01/2024", "03/02/2024"): "'05/01/2024', may be day first",
        with_dates("17/01/2024", "01/17/2024", "03/02/2024"): "No one date format fits",
        "item;weight\na;1.234\nb;2.500": "'1.234' may have a decimal mark or a thousands mark",
        'item,price\na,"1,200"\nb,7': "'1,200' may have a decimal mark",
        "item;price\na;1,5\nb;2.5": "mixes both decimal points and decimal commas",
        "item,price\na,$5\nb,€7": "mixes the units '$' and '€'",
        CLEAN.replace("19.99", "about 20"): "holds numbers but also 'about 20'",
        "city,n\nParis,1\nPARIS,2": "'Paris' and 'PARIS' may be the same thing",
        "city,n\nParis,1\nSubtotal,1\nRome,2": "Rows with 'Subtotal' in 'city' may repeat",
        "city,n\nParis,1\nRome,2\nTotal sales,3": "Rows with 'Total sales' in 'city' may repeat",
        "item,n\na,1.5 M\nb,300": "mixes numbers in 'M' with bare ones, such as '300'",
        "born,n\n31/01/68,1\n15/02/99,2": "'31/01/68' is read as 2068",
        "a,b\n1,2\n3,4\n5,6,7\n": "Expected 2 fields in line 4, saw 3",
    }
    texts, _ = await follow(sandbox, {f"{n}.csv": content for n, content in enumerate(doubts)})
    for number, doubt in enumerate(doubts.values()):
        assert doubt in texts[f"{number}.csv"]


async def test_tables_of_other_shapes_lose_nothing(sandbox):
    cases = {
        "code,n\nNA,1\nDE,NA\nFR,#DIV/0!": {
            "code": ["O", "NA", "DE", "FR"],
            "n": ["f", "1.0", "nan", "nan"],
        },
        "1,2\n3,4": {"0": ["i", "1", "3"], "1": ["i", "2", "4"]},
        "land,2020,2021\nPeru,5,6": {"land": ["O", "Peru"], "2020": ["i", "5"], "2021": ["i", "6"]},
        "land,2023\nPeru,5": {"land": ["O", "Peru"], "2023": ["i", "5"]},
        "candidates,per day\n25000,31000": {
            "candidates": ["i", "25000"],
            "per day": ["i", "31000"],
        },
        "item,n\na,1.5e3\nb,$20": {"item": ["O", "a", "b"], "n": ["f", "1500.0", "20.0"]},
        "name,role\nAda,lead\n\nCy,dev\nBo,": {
            "name": ["O", "Ada", "Cy", "Bo"],
            "role": ["O", "lead", "dev", "nan"],
        },
        "price\n1,5\n2,25": {"price": ["f", "1.5", "2.25"]},
        "name,role\nAda,lead\nBo,": {"name": ["O", "Ada", "Bo"], "role": ["O", "lead", "nan"]},
        "name,age\nAda,\nBo,7": {"name": ["O", "Ada", "Bo"], "age": ["f", "nan", "7.0"]},
        "name,age\nAda,old\nBo,7\nCy,8": {
            "name": ["O", "Ada", "Bo", "Cy"],
            "age": ["O", "old", "7", "8"],
        },
        "v,ip\n1.2.3,10.0.0.1": {"v": ["O", "1.2.3"], "ip": ["O", "10.0.0.1"]},
        "\n".join(["город;n", "Пермь и Тюмень;1"]).encode("cp1251"): {
            "город": ["O", "Пермь и Тюмень"],
            "n": ["i", "1"],
        },
        "town,price\nKöln,£5".encode("cp1252"): {"town": ["O", "Köln"], "price": ["i", "5"]},
        "n,price\n1,12 €".encode("cp1252"): {"n": ["i", "1"], "price": ["i", "12"]},
        "都市,n\n東京の売上です,1".encode("cp932"): {
            "都市": ["O", "東京の売上です"],
            "n": ["i", "1"],
        },
    }
    texts, tables = await follow(sandbox, {f"{n}.csv": content for n, content in enumerate(cases)})
    wrong = [
        texts[f"{n}.csv"]
        for n, table in enumerate(cases.values())
        if tables.get(f"{n}.csv") != table
    ]
    assert wrong == []


async def test_western_central_european_and_turkish_are_told_apart(sandbox):
    encodings = {
        "Białystok i Gdańsk": "cp1250",
        "Jiří z Města Touškov": "cp1250",
        "Győr és Pécs": "cp1250",
        "Muğla ve Eskişehir": "cp1254",
        "Færøerne Genève Málaga São Perù": "cp1252",
        "¿Qué año? 5 m³": "cp1252",
        "Suður-Kórea": "cp1252",
    }
    files = {f"{n}.csv": f"town,n\n{it},1".encode(encodings[it]) for n, it in enumerate(encodings)}
    _, tables = await follow(sandbox, files)
    assert [tables[path]["town"][1] for path in files] == list(encodings)
