"""The contract: every figure that the code meant someone to see comes back, once."""

import json
from textwrap import dedent

import pytest

pytestmark = pytest.mark.asyncio(loop_scope="module")

PNG = b"\x89PNG"
PYPLOT = "import matplotlib.pyplot as plt\n"


async def test_a_shown_figure_comes_back_as_a_png(python):
    result = await python(
        "import matplotlib; matplotlib.use('Agg')\n" + PYPLOT + "plt.plot([1, 4]); plt.show()"
    )
    assert (result.exit_code, result.stderr, list(result.changed)) == (0, "", ["figure-1.png"])
    assert result.changed["figure-1.png"].startswith(PNG)


async def test_each_picture_comes_back_once(python):
    code = """
        plt.plot([1, 2]); plt.savefig("saved-then-shown.png"); plt.tight_layout(); plt.show()
        plt.plot([1, 2]); plt.show(); plt.savefig("shown-then-saved.png")
        plt.plot([1, 2]); plt.savefig("reused.png"); plt.clf(); plt.bar([1], [2]); plt.show()
        plt.plot([3, 1]); plt.savefig("/tmp/out-of-reach.png"); plt.show()
        plt.figure(); plt.show()
        plt.plot([5, 5]); plt.close()
        plt.plot([1, 2]); plt.savefig("saved-and-left-open.png")
    """
    result = await python(PYPLOT + dedent(code))
    assert set(result.changed) == {
        "saved-then-shown.png",
        "shown-then-saved.png",
        "reused.png",
        "figure-1.png",
        "figure-2.png",
        "saved-and-left-open.png",
    }
    assert result.changed["shown-then-saved.png"] == result.changed["saved-then-shown.png"]


async def test_a_figure_left_open_comes_back_beside_earlier_ones(python):
    result = await python(
        "import pandas; pandas.Series([1, 2]).plot()", files={"figure-1.png": b"earlier"}
    )
    assert list(result.changed) == ["figure-2.png"]


async def test_a_crash_shows_none_of_our_frames_and_no_half_made_figure(python):
    result = await python(PYPLOT + "plt.plot([1, 2])\nplt.savefig('missing/plot.png')")
    assert '"/workspace/main.py", line 3' in result.stderr
    assert "FileNotFoundError" in result.stderr
    assert "threadcrew" not in result.stderr
    assert result.changed == {}


async def test_the_font_cache_is_ready_made(run):
    code = """
        import json, logging
        messages = []
        logging.getLogger("matplotlib.font_manager").setLevel("DEBUG")
        logging.getLogger("matplotlib.font_manager").addFilter(lambda r: messages.append(r.msg))
        import matplotlib.font_manager
        print(json.dumps(messages))
    """
    result = await run(("python3", "-c", dedent(code)))
    assert json.loads(result.stdout) == ["Using fontManager instance from %s"]


async def test_a_wide_table_is_printed_whole(python):
    result = await python("""
        import pandas
        table = pandas.DataFrame({f"a_long_column_name_{n}": [0.5, 1.5] for n in range(13)})
        print(table, table.describe())
    """)
    assert "..." not in result.stdout and result.stdout.count("a_long_column_name_") == 26


async def test_what_is_shown_or_saved_elsewhere_is_kept_or_named(python):
    result = await python("""
        import shutil, tempfile
        from PIL import Image
        Image.new("CMYK", (4, 4)).show()
        for path in tempfile.mkdtemp() + "/lost.xlsx", "/tmp/copied.csv", "/tmp/scratch.bin":
            open(path, "w").close()
        shutil.copy("/tmp/copied.csv", ".")
    """)
    assert set(result.changed) == {"figure-1.png", "copied.csv"}
    [note] = result.notes
    assert "/lost.xlsx', because only files that are saved in the working folder" in note
