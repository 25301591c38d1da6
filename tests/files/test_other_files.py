"""Previews of what is not a table, and names."""

import io
import json
import sqlite3
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadcrew.files import previews
from threadcrew.sandbox.interface import Job
from threadcrew.sandbox.names import plain_name, unused_name
from threadcrew.sandbox.paths import check_workspace_path

MAKE = """
import matplotlib.pyplot as plt, pypdf
from PIL import Image
plt.title("Quarterly report")
plt.savefig("report.pdf")
plt.close()
locked = pypdf.PdfWriter(clone_from="report.pdf")
locked.encrypt("secret", algorithm="RC4-128")
locked.write("locked.pdf")
Image.new("RGB", (50, 50)).save("scan.pdf")
notes = Image.Exif()
notes[0x010F] = "My private camera"
Image.new("RGB", (4000, 3000), "red").save("photo.jpg", exif=notes)
Image.new("RGBA", (8, 8)).save("logo.webp")
"""


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


async def test_each_kind_of_file_is_described_in_the_sandbox(sandbox):
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE sales (total REAL)")
    files = dict((await sandbox.run(Job(("python", "-c", MAKE)))).changed) | {
        "orders.json": json.dumps({"ok": True, "orders": [{"id": 1, "tags": ["a"]}] * 9}).encode(),
        "log.jsonl": b'{"a": 1}\n{"a": 2}\n',
        "broken.json": b'{"a": 1,}',
        "data.zip": zipped({"../in/a.csv": "x,y\n1,2", "swells.bin": bytes(50 * 2**20)}),
        "letter.docx": zipped({"word/document.xml": "<body><p><t>Dear Ada</t></p></body>"}),
        "shop.db": database.serialize(),
        "damaged.xlsx": b"PK\3\4 and no more",
        "empty.csv": b"",
        "noise.bin": bytes(range(256)),
        "notes.txt": "Le café est déjà prêt.".encode("cp1252"),
        "pypdf.py": b"raise SystemExit",
    }
    described = await previews.describe(sandbox, files)
    for path, words in {
        "report.pdf": "Quarterly report",
        "locked.pdf": "needs a password",
        "scan.pdf": "may be a scan",
        "photo.jpg": "A JPEG image of 4000 by 3000 pixels",
        "orders.json": "df = pd.json_normalize(data['orders'])",
        "log.jsonl": "[{'a': 1}, ... 2 in all]",
        "broken.json": "not valid JSON",
        "data.zip": "'../in/a.csv', 7 bytes, begins 'x,y\\n1,2'",
        "letter.docx": "Dear Ada",
        "shop.db": "CREATE TABLE sales (total REAL)",
        "damaged.xlsx": "could not be read",
        "empty.csv": "It is empty",
        "noise.bin": "not text",
        "notes.txt": "cp1252. It begins:\nLe café est déjà prêt.",
    }.items():
        assert words in described[path].text
        assert previews.needs_parsing(path, files[path])
    photo = described["photo.jpg"].picture
    assert len(photo) < len(files["photo.jpg"]) / 3 and b"private camera" not in photo
    assert previews.media_type(described["logo.webp"].picture) == "image/png"
    assert not previews.needs_parsing("pypdf.py", files["pypdf.py"])


@pytest.mark.parametrize(
    ("name", "plain"),
    [
        ("Umsätze 2024 (final).xlsx", "Umsätze 2024 (final).xlsx"),
        ("../../etc/passwd", "passwd"),
        ("C:\\Users\\Ada\\sales.csv", "sales.csv"),
        ("Screenshot at 9.41\u202fAM.png", "Screenshot at 9.41 AM.png"),
        ("Cafe\u0301.csv", "Café.csv"),
        ("invoice\u202efdp.sh", "invoice_fdp.sh"),
        ("-rf", "_rf"),
        ("..", "file"),
        ("é" * 300 + ".csv", "é" * 100 + ".csv"),
    ],
)
def test_a_name_stays_recognisable(name, plain):
    assert plain_name(name) == plain


@given(st.text(st.characters() | st.sampled_from("./\\: -a")))
def test_any_name_becomes_one_that_a_workspace_takes(name):
    plain = plain_name(name)
    second = unused_name(plain, [plain])
    assert check_workspace_path(plain) == plain and check_workspace_path(second) != plain
