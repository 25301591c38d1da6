import random

import pytest

from bench.figures import PARTS, score, table
from threadcrew.agent.figures import MAX_REPORTED, unsupported_figures


def test_figures_come_back_as_written_in_order_and_once():
    answer = "A total of 240, or **$1,240.50** (37%). Again: 240, -4.1 %, ٣٥٠ and 1.2 million."
    assert unsupported_figures(answer, iter(["total 900"])) == (
        "240",
        "$1,240.50",
        "37%",
        "-4.1 %",
        "٣٥٠",
        "1.2 million",
    )


def test_the_report_is_bounded():
    answer = "; ".join(str(n) for n in range(100, 900))
    assert unsupported_figures(answer, []) == tuple(map(str, range(100, 100 + MAX_REPORTED)))


@pytest.mark.parametrize(
    ("source", "sound", "unsound"),
    [
        ("3412", "about 3,400", "3,400"),
        ("3412", "over 3,000", "over 4,000"),
        ("3912", "nearly 4,000", "nearly 3,000"),
        ("742", "about 750", "about 800"),
        ("48213", "48,200", "48,300"),
        ("1256677", "1.2M", "1.1M"),
        ("1256677", "1.3 million", "1.3 billion"),
        ("45210.5", "$45k", "$54k"),
        ("2.675", "2.68", "2.69"),
        ("241", "241", "240"),
        ("1234.5", "1.234,5", "1.243,5"),
        ("1234.5", "1\u202f234,5", "1\u202f234,7"),
        ("1 234,5", "1'234.50", "1'324.50"),
        ("1234567", "12,34,567", "12,43,567"),
        ("1234567", "12.3 lakh", "12.3 crore"),
        ("1億2000万", "120 million", "12 million"),
        ("35120", "3万5120", "3万5210"),
        ("0.372", "37.2 %", "3.72 %"),
        ("37.2%", "0.37", "0.73"),
        ("-4.1", "fell 4.1%", "fell 1.4%"),
        ("3.21e-05", "3.2 \xd7 10⁻⁵", "3.2 \xd7 10⁻⁴"),
        ("245 ms", "0.25 s", "245 s"),
        ("wait_ms 1243", "1.2 s", "1.2 min"),
        ("real 2m5.2s", "125 s", "205 s"),
        ("125", "2 min 5 s", "2 min 15 s"),
        ("2483712", "2.37 MiB", "2.37 GiB"),
        ("0.101 0.149", "10-15%", "12-15%"),
        ("orders 37", "37 orders", "37%"),
        ("pct 37", "37%", "38%"),
        ("total 1,240", "1240", "240"),
        ("north,1,240", "240", "124"),
        ("mean 120.5 std 3.2", "$120.50", "$3.30"),
        ('"a\\n900"', "900", "90"),
        ("\x1b[32m146 passed", "146 passed", "32 passed"),
        ("2 failed", "2 tests failed", "3 tests failed"),
        ("2025-03-24 10:45:31 900", "900", "45"),
        ("\n".join(f"{n}  x" for n in range(25)), "25 rows", "17 rows"),
        ("4821930", "4,8 miljoner", "4,8 miljarder"),
        ("0.185", "18.5 per cent", "15.8 per cent"),
        ("r5,22.5,39,800", "39", "39%"),
        ("437", "7分17秒", "7分27秒"),
        ("vite v5.4.2", "Vite 5.4", "Vite 5.6"),
        ("4000", "In 2025 $4,000", "In 2025 $5,000"),
    ],
)
def test_a_fair_spelling_is_traced_and_its_neighbour_is_not(source, sound, unsound):
    assert unsupported_figures(sound, [source]) == ()
    assert len(unsupported_figures(unsound, [source])) == 1


@pytest.mark.parametrize(
    "text",
    [
        "14. Check it\n15) Again\n## 2.1 Method",
        "On March 14th, 28.11.2025, 15 de marzo, 2025年12月25日, 2025-03-14T10:45:00, at 9:30 pm",
        "In 2024, the 1990s and FY2025-26",
        "Python 3.12, v2.14 and 1.26.4",
        "Q3, H1, utf-16, sha256, 3fa91c2, #4821, 01_load.sql and 404.html",
        "Lines 141-158, and cart.py:88",
        "https://example.com/?n=4821 and [a](docs/240)",
        "`limit = 500`\n````\n```\n240\n````",
        "3 caveats, the top 20, a 30-day window, the 95th percentile, a 95% CI and p < 0.05",
        "I suggest a limit of 500.",
    ],
)
def test_what_claims_nothing_is_passed_over(text):
    assert unsupported_figures(f"{text}\nIt is 240.", []) == ("240",)


def test_a_table_cell_takes_its_unit_from_the_heading_and_may_be_small():
    answer = "| Rank | Sales ($k) | Stores |\n|--|--:|--|\n| 1 | 45.2 | 4 |\n| 2 | 31.0 | 7 |"
    assert unsupported_figures(answer, ["45210 4"]) == ("31.0", "7")


def test_a_long_table_supports_only_the_rows_that_are_named():
    columns = {"order": "A{:04}", "units": [100, 999]}
    dump = table(3000, "pandas", columns, {1500: ["A1500", 240]})
    assert unsupported_figures("The total is 240.", [dump]) == ("240",)
    assert unsupported_figures("A1500 has 240.", [dump]) == ()
    assert unsupported_figures("The total is 240.", [f"{dump}\ntotal 240"]) == ()


def test_a_distinctive_figure_is_found_anywhere_in_a_long_table():
    dump = table(3000, "csv", {"order": "A{:04}", "sum": [1, 9000, 2]}, {700: ["A0700", 4817.26]})
    assert unsupported_figures("One was $4,817.26.", [dump]) == ()


def test_any_text_is_read_and_any_printed_number_is_traced():
    rng = random.Random(1)
    pieces = [*"0123456789" * 3, *".,.,  '%$-e^|`\n万億hms²٣", "e999", "9" * 50, " min ", "x10^"]
    for _ in range(2000):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 30)))
        assert all(figure in text for figure in unsupported_figures(text, [text[::-1]]))
        number = f"{rng.uniform(0, 10 ** rng.randint(1, 12)):,.{rng.randint(0, 4)}f}"
        assert unsupported_figures(f"It is {number}.", [number.replace(",", "")]) == ()


def test_the_labelled_answers_keep_their_score():
    scores = [score(part) for part in PARTS]
    assert sum(s.caught for s in scores) >= 0.95 * sum(s.invented for s in scores) >= 100
    assert sum(len(s.wrongly_marked) for s in scores) < 0.01 * sum(s.sound for s in scores)
