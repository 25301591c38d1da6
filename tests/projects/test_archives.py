"""Archives as people make them. The sandbox's own program reads them, here without a sandbox."""

import json
import tarfile
from pathlib import Path

import pytest

from tests.support.projects import SHOP, git, read, tarred, under, write, zipped
from threadcrew.files.overview import MAX_TREE_CHARACTERS, overview, tree
from threadcrew.files.projects import new_folder
from threadcrew.sandbox.guest import unpacking

TOOLS = {
    ".git/config": b"[core]",
    "web/node_modules/left-pad/index.js": b"",
    "env/pyvenv.cfg": b"",
    "env/lib/site.py": b"",
    "src/shop/__pycache__/price.pyc": b"\0",
}
FINDER = {"__MACOSX/shop/._AGENTS.md": b"\0", "shop/.DS_Store": b"\0", ".DS_Store": b"\0"}


@pytest.fixture
def unpack(capsys):
    def unpack(archive, files=100, size=2**21, each=2**20):
        Path("archive").write_bytes(archive)
        unpacking.main(["archive", *map(str, (files, size, each))])
        return json.loads(capsys.readouterr().out), read(Path("files"))

    return unpack


def with_flag_changed(archive, change):
    """Each entry's flags lie 6 bytes into its header, and 8 into its line of the directory."""
    content = bytearray(archive)
    for mark, offset in ((b"PK\3\4", 6), (b"PK\1\2", 8)):
        at = -1
        while (at := content.find(mark, at + 1)) >= 0:
            flags = int.from_bytes(content[at + offset :][:2], "little")
            content[at + offset : at + offset + 2] = change(flags).to_bytes(2, "little")
    return bytes(content)


FORMS = {
    "one top folder": (zipped({"shop-main/": b"", **under("shop-main", SHOP)}), "shop-main"),
    "no top folder": (zipped(SHOP), ""),
    "zipped twice over": (zipped(under("Downloads/shop", SHOP)), "shop"),
    "sdist": (tarred(under("shop-1.0", SHOP)), "shop-1.0"),
    "tar of a dot": (tarred(under(".", SHOP), compression=""), ""),
    "xz": (tarred(under("./shop", SHOP), compression="xz"), "shop"),
    "Finder": (zipped(under("shop", SHOP) | FINDER), "shop"),
    "macOS tar": (tarred(under("shop", SHOP) | {"._shop": b"\0", "shop/._src": b"\0"}), "shop"),
    "Windows": (zipped({f"shop/{p}".replace("/", "\\"): it for p, it in SHOP.items()}), "shop"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_project(unpack, form):
    archive, top = FORMS[form]
    assert unpack(archive) == ({"is_project": True, "top": top, "left_out": []}, SHOP)


@pytest.mark.parametrize("format", ["zip", "tar.gz"])
def test_what_github_serves(unpack, tmp_path, format):
    write(tmp_path, SHOP)
    for command in ("init", "add .", "commit -m First"):
        git(tmp_path, *command.split())
    archive = git(tmp_path, "archive", f"--format={format}", "--prefix=shop-main/", "HEAD")
    assert unpack(archive)[1] == SHOP


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_links_and_what_tools_make_are_left_out_and_named(unpack, pack):
    links = {"README": "AGENTS.md", "passwords": "/etc/passwd", "env/bin/python": "/usr/bin/python"}
    report, files = unpack(pack(SHOP | TOOLS, links), files=len(SHOP))
    assert files == SHOP
    assert report["left_out"] == [".git", "README", "env", "passwords", "web/node_modules"]


def test_a_hard_link_is_a_copy_and_src_is_no_top_folder(unpack):
    archive = tarred({"src/a.py": b"1"}, {"src/b.py": "src/a.py"}, tarfile.LNKTYPE)
    assert unpack(archive)[1] == {"src/a.py": b"1", "src/b.py": b"1"}


def test_names_in_utf8_that_the_zip_does_not_declare(unpack):
    files = {"größe/東京.py": b"a\r\n", "é.py": b""}
    assert unpack(with_flag_changed(zipped(files), lambda flags: flags & ~0x800))[1] == files


@pytest.mark.parametrize(
    ("archive", "refusal"),
    [
        (zipped(SHOP | {"../up.py": b""}), "leads outside"),
        (zipped(SHOP | {"..\\up.py": b""}), "leads outside"),
        (zipped(under("..", SHOP)), "leads outside"),
        (zipped(SHOP | {"C:\\up.py": b""}), "leads outside"),
        (tarred(SHOP | {"/nowhere/up.py": b""}), "leads outside"),
        (tarred(SHOP | {"out/up.py": b""}, {"out": ".."}), "leads outside"),
        (zipped({f"{n}.py": b"" for n in range(101)}), "101 files, and there is room for 100"),
        (zipped({"a.py": bytes(2**20 + 1)}), "over the limit of 1 MB"),
        (zipped({f"{n}.py": bytes(2**20) for n in range(3)}), "3.0 MB, and there is room for 2.0"),
        (with_flag_changed(zipped(SHOP), lambda flags: flags | 1), "needs a password"),
        (zipped(SHOP)[:80] + b"?" + zipped(SHOP)[81:], "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_stays_packed_says_why(unpack, archive, refusal):
    report, files = unpack(archive)
    assert report["is_project"] and refusal in report["refusal"] and not files


@pytest.mark.parametrize(
    "archive",
    [
        zipped({"2025.csv": b"1", "schema.sql": b"", "page.html": b""}),
        zipped({"load.py": b"", **{f"{n}.csv": b"1" for n in range(12)}}),
        zipped({}),
        b"\x1f\x8b not a tar",
    ],
    ids=["data", "data with a script", "empty", "no archive"],
)
def test_anything_but_source_is_left_alone(unpack, archive):
    report, files = unpack(archive)
    assert not report["is_project"] and not files


def test_a_folder_is_new_and_needs_no_quotes():
    names = ["My Shop (1).zip", "shop-1.0.tar.gz", "shop.zip", "test.zip", "-$(x)", "...", "店.zip"]
    folders = [new_folder(name, ["shop/a.py", "shop-2"]) for name in names]
    assert folders == ["My-Shop-1", "shop-1.0", "shop-3", "test-project", "x", "project", "店"]


def test_a_large_tree_keeps_every_upper_folder():
    paths = [f"{top}/part_{n % 90}/deep/module_{n}.py" for top in "abz" for n in range(300)]
    text = tree("big", [*paths, "src/big/core.py", "setup.py"])
    assert len(text) <= MAX_TREE_CHARACTERS and "cut" not in text
    assert "big/: setup.py" in text and "big/src/" in text and "big/z/" in text


def test_notes_for_agents_are_shown_from_the_top_down_while_they_fit():
    notes = {"a/AGENTS.md": b"Inner.", "AGENTS.md": b"Outer.", "b/AGENTS.md": b"x" * 12_000}
    text = overview("p", notes, [])
    assert text.endswith(
        "p/AGENTS.md:\nOuter.\n\np/a/AGENTS.md:\nInner.\n\nNot shown: p/b/AGENTS.md"
    )
