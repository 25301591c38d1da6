"""The contract: the office packages work, and charts and PDFs have every major script."""

import os

import pytest

from threadcrew.files import previews
from threadcrew.sandbox.interface import INSTALLED_PACKAGES, OFFICE_PACKAGES, Contents

pytestmark = pytest.mark.asyncio(loop_scope="module")

CITIES = ["東京", "서울", "दिल्ली", "กรุงเทพ", "القاهرة", "Москва"]


@pytest.fixture(scope="module")
def has_office(backend):
    if backend == "docker" and not os.environ.get("WHOLE_CONTRACT"):
        pytest.skip("Docker's layer takes a minute to build. WHOLE_CONTRACT=1 includes it.")
    return True


async def test_it_says_what_it_has(sandbox):
    packages = (*INSTALLED_PACKAGES, *OFFICE_PACKAGES)
    assert await sandbox.contents() == Contents(packages, has_fonts=True, has_git=True)


async def test_statistics_run_within_the_default_limits(python):
    result = await python(r"""
        import duckdb, pandas, scipy.stats, sklearn.linear_model, statsmodels.formula.api
        table = pandas.DataFrame({"x": [1, 2, 3, 4], "y": [3, 5, 7, 9], "city": "東京"})
        table.to_parquet("table.parquet")
        print(duckdb.sql("SELECT sum(y) FROM 'table.parquet'").fetchone()[0])
        print(round(scipy.stats.ttest_ind(table.x, table.y).statistic, 2))
        print(round(statsmodels.formula.api.ols("y ~ x", table).fit().params["x"]))
        print(round(sklearn.linear_model.LinearRegression().fit(table[["x"]], table.y).intercept_))
        print(table.city.str.fullmatch(r"\w+").all())
    """)
    assert (result.stdout.split(), result.stderr) == (["24", "-2.42", "2", "1", "True"], "")


async def test_each_script_is_drawn_with_its_own_letters_even_if_the_font_is_missing(python):
    result = await python(f"""
        import io, matplotlib.pyplot as plt, seaborn
        plt.rcParams["font.family"] = "SimHei"
        seaborn.barplot(x={CITIES}, y=range(6))
        plt.show()

        def drawn(text):
            figure = plt.figure(figsize=(1, 1))
            figure.text(0.1, 0.5, text)
            figure.savefig(pixels := io.BytesIO(), format="raw")
            plt.close(figure)
            return pixels.getvalue()

        # The box that stands in for a letter is the same throughout a script.
        print([drawn(one) != drawn(other) for one, other in ("東京", "서울", "दल", "กร")])
    """)
    assert result.stdout == "[True, True, True, True]\n", result.stderr
    assert all("SimHei" in line for line in result.stderr.splitlines())
    assert len(result.stderr.splitlines()) <= 2


async def test_prices_are_drawn_as_typed_and_formulas_as_formulas(python):
    prices = ["$0-$50", "$5 to $10", "US$ vs CA$", "$1,000 - $2,000", "Cost ($) and tax ($)", "$ $"]
    formulas = ["$x$", r"$\alpha$", "$10^{3}$", "$R^2$ = 0.9", "$y = 2x + 1$", "CO$_2$"]
    code = f"""
        import matplotlib.pyplot as plt
        def width(text, **options):
            return plt.figtext(0, 0, text, **options).get_window_extent().width
        for texts in {prices}, {formulas}:
            print([text for text in texts if width(text) == width(text, parse_math=False)])
    """
    result = await python(code)
    assert result.stdout.splitlines() == [str(prices), "[]"]


async def test_documents_come_back_with_their_text(python, sandbox):
    result = await python(f"""
        import bs4, docx, pptx, plotly.graph_objects as go, pypdf
        from PIL import Image
        from threadcrew_pdf import FPDF
        text = bs4.BeautifulSoup("<p>{" ".join(CITIES)}", "lxml").get_text()
        document = docx.Document()
        document.add_paragraph(text)
        Image.new("L", (4, 4)).save("chart.png")
        document.add_picture("chart.png")
        def fill(table):
            for at, word in enumerate(["Town", "Sales", "R&D", "5"]):
                table.cell(*divmod(at, 2)).text = word
        fill(document.add_table(2, 2))
        document.save("report.docx")
        deck = pptx.Presentation()
        deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = text
        shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
        shapes.add_picture("chart.png", 0, 0)
        fill(shapes.add_table(2, 2, 0, 0, 99, 99).table)
        deck.save("deck.pptx")
        go.Figure(go.Bar(y=[1, 2])).show()
        pdf = FPDF()
        pdf.add_page()
        pdf.set_font("Helvetica", "B", 14)
        pdf.multi_cell(0, 8, text)
        pdf.output("report.pdf")
        print(pypdf.PdfReader("report.pdf").pages[0].extract_text())
    """)
    assert (result.exit_code, result.stderr) == (0, "")
    assert set("東京서울กรุงเทพМосква") <= set(result.stdout)
    files = {name: result.changed[name] for name in ("report.docx", "deck.pptx")}
    described = await previews.describe(sandbox, files)
    report, deck = (described[name].text for name in files)
    text, rest = " ".join(CITIES), "[Picture: chart.png]\n| Town | Sales |\n| R&D | 5 |"
    assert report.endswith(f"{text}\n{rest}")
    assert deck.endswith(f"Slide 1:\n{text}\nSlide 2:\n{rest}")
    page = result.changed["figure-1.html"]
    assert b"Plotly.newPlot" in page and b"* plotly.js v" in page


async def test_git_commits_with_no_set_up(bash):
    result = await bash("git init -q && git add . && git commit -qm one && git ls-files", {"é": ""})
    assert (result.stdout, result.stderr) == ("é\n", "")
