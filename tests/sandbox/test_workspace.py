"""The contract: which files come back."""

import os

import pytest

from threadcrew.sandbox.interface import MAX_FILE_BYTES, MAX_WORKSPACE_FILES

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_only_new_and_changed_files_come_back(bash):
    files = {"same": b"1", "touched": b"2", "edited": b"3", "gone": b"4", "a/b é.txt": b"5"}
    script = "touch touched; printf 9 > edited; rm gone; mkdir out; cp a/b* out/; : > empty"
    result = await bash(script, files)
    assert result.changed == {"edited": b"9", "out/b é.txt": b"5", "empty": b""}
    assert (result.deleted, result.notes) == (("gone",), ())


async def test_a_large_file_survives_the_round_trip_and_is_not_charged_to_the_job(bash):
    content = os.urandom(MAX_FILE_BYTES)
    result = await bash("mv in out", {"in": content}, disk_mb=1, memory_mb=64)
    assert result.changed == {"out": content}


async def test_a_file_and_a_folder_can_swap_places(bash):
    result = await bash("rm -r a b; mkdir a; echo 1 > a/x; echo 2 > b", {"a": b"", "b/y": b""})
    assert (result.changed, result.deleted) == ({"a/x": b"1\n", "b": b"2\n"}, ("a", "b/y"))


async def test_caches_never_come_back(bash):
    files = {"test_a.py": b"def test_a(): assert True"}
    result = await bash(
        "pytest -q && python -m compileall . && ls -d __pycache__ .pytest_cache", files
    )
    assert (result.exit_code, result.changed, result.notes) == (0, {}, ())


async def test_links_and_pipes_stay_behind(bash, tmp_path):
    (tmp_path / "canary").write_text("secret")
    script = f"ln -sf {tmp_path}/canary given; ln -s /usr folder; mkfifo pipe; echo ok > kept"
    result = await bash(script, {"given": b"1"})
    assert (result.changed, result.deleted) == ({"kept": b"ok\n"}, ("given",))
    assert result.notes == (
        "Not kept: 'folder', 'given', 'pipe', because only regular files come back, "
        "not links, pipes or sockets.",
    )


async def test_a_hundred_thousand_files_do_not_crowd_out_the_result(bash):
    script = "mkdir a; cd a; seq 100000 | xargs touch; cd ..; echo 1 > result; echo 2 > z/y/given"
    result = await bash(script, {"z/y/given": b""})
    assert (result.exit_code, len(result.changed)) == (0, MAX_WORKSPACE_FILES)
    assert {"result", "z/y/given"} <= result.changed.keys()
    assert "and 98,999 more, because a workspace holds at most 1,000 files" in result.notes[0]


async def test_files_over_the_caps_stay_behind(bash):
    result = await bash("truncate -s 1T huge; truncate -s 25M part{1..9}")
    assert sorted(result.changed) == [f"part{number}" for number in range(1, 9)]
    assert result.notes == (
        "Not kept: 'huge', because a file may have at most 25 MB.",
        "Not kept: 'part9', because a workspace holds at most 1,000 files and 200 MB.",
    )


async def test_unsafe_names_stay_behind(python):
    result = await python(r"""
        import os
        for name in (b"line\nbreak", b"..\\up", b"latin-\xe9", b"fine"):
            open(name, "w").close()
        for _ in range(2000):
            os.mkdir("deep")
            os.chdir("deep")
        open("lost", "w").close()
    """)
    assert (result.exit_code, result.changed) == (0, {"fine": b""})
    assert len(result.notes) == 2
    assert all("unsafe characters" in note and note.isprintable() for note in result.notes)


async def test_files_come_back_whatever_their_permissions(bash):
    result = await bash("mkdir d; echo 1 > d/f; chmod 0 d/f d .")
    assert result.changed == {"d/f": b"1\n"}


async def test_it_tells_which_files_the_code_built_on(bash):
    used = ["read", "empty", "mapped", "added-to", "moved", "removed", "edited", "t.csv", "q.sql"]
    files = dict.fromkeys([*used, "listed", "overwritten", "untouched"], "n\n1\n")
    script = """
    cat read empty; echo 2 >> added-to; mv moved new; rm removed; sed -i s/1/2/ edited
    python -c 'import mmap; f = open("mapped"); mmap.mmap(f.fileno(), 0, prot=mmap.PROT_READ)[0]'
    ls -l listed; echo 2 > overwritten; run-sql q.sql
    """
    result = await bash(script, files | {"empty": "", "q.sql": "SELECT * FROM t"})
    assert (result.stderr, result.used) == ("", tuple(used))
