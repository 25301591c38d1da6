"""Teams by name, in the library and on the command line."""

import sys
from pathlib import Path

import pytest

from threadcrew.cli import main
from threadcrew.errors import NotFound, SetupError
from threadcrew.teams.files.schema import team_file_schema
from threadcrew.teams.library import TeamLibrary

CODER = "participants: [CodeGenAgent]\n"
BUILT_IN = ["analyst", "coder", "devops", "editor", "helpdesk", "manager", "pipeline", "review"]


@pytest.fixture
def library(tmp_path):
    return TeamLibrary(tmp_path)


@pytest.fixture
def threadcrew(tmp_path, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setenv("THREADCREW_TEAMS_DIR", str(tmp_path))
        monkeypatch.setattr(sys, "argv", ["threadcrew", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run


def test_the_built_in_teams_load():
    listing = TeamLibrary(None).listing()
    assert ([team.name for team in listing.teams], listing.problems) == (BUILT_IN, ())


def test_a_file_overrides_a_built_in_team_and_edits_need_no_restart(library, tmp_path):
    file = tmp_path / "Mine.YML"
    for rounds in (3, 4):
        file.write_text(f"{CODER}name: coder\nmax_rounds: {rounds}")
        assert library.get("Coder").max_rounds == rounds
    file.unlink()
    assert library.get("coder") == TeamLibrary(None).get("coder")


def test_an_unknown_name_gets_the_nearest(library):
    with pytest.raises(NotFound, match="Did you mean 'review'"):
        library.get("reveiw")


@pytest.mark.parametrize("name", ["../outside", "inside.yaml", "{folder}/inside", "*", "", "\0"])
def test_a_name_is_never_a_path(tmp_path, name):
    (folder := tmp_path / "teams").mkdir()
    (tmp_path / "outside.yaml").write_text(CODER)
    (folder / "inside.yaml").write_text(CODER)
    with pytest.raises(NotFound):
        TeamLibrary(folder).get(name.format(folder=folder))


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("coder.yaml", "participants: [Nobody]"),
        ("coder.yaml", "participants: ["),
        ("coder.yaml", "participants:\n- name: A\n\ttype: B"),
        ("mine.yaml", "name: coder\nparticipants: [Nobody]"),
        ("mine.yaml", "name: coder\nparticipants: ["),
    ],
)
def test_a_bad_file_takes_down_its_own_team_alone(library, tmp_path, file, text):
    (tmp_path / file).write_text(text)
    with pytest.raises(SetupError, match=file):
        library.get("coder")
    listing = library.listing()
    assert {team.name for team in listing.teams} == {*BUILT_IN} - {"coder"}
    assert len(listing.problems) == 1


def test_two_files_with_one_name(library, tmp_path):
    (tmp_path / "a.yaml").write_text(CODER)
    (tmp_path / "b.yaml").write_text(f"{CODER}name: A")
    with pytest.raises(SetupError, match=r"a\.yaml and .*b\.yaml each define") as caught:
        library.get("A")
    assert library.listing().problems == (str(caught.value),)


def test_what_is_no_team_file_is_passed_over(library, tmp_path):
    for name in ("notes.md", "._coder.yaml", "coder.yaml~"):
        (tmp_path / name).write_bytes(b"\0")
    assert library.listing() == TeamLibrary(None).listing()


def test_a_missing_folder():
    with pytest.raises(SetupError, match=r"nowhere cannot be read.*THREADCREW_TEAMS_DIR"):
        TeamLibrary(Path("nowhere")).get("coder")


def test_list_shows_the_good_teams_and_reports_the_bad(threadcrew, tmp_path):
    assert threadcrew("teams", "list")[0] == 0
    (tmp_path / "bad.yaml").write_text(f"{CODER}max_ronds: 3")
    status, out, err = threadcrew("teams", "list")
    assert status == 2
    assert all(name in out for name in BUILT_IN)
    assert "bad.yaml:2: 'max_ronds'" in err


def test_check(threadcrew):
    assert threadcrew("teams", "check", "t.yaml")[::2] == (
        2,
        "t.yaml: cannot be read: No such file or directory.\n",
    )
    Path("t.yaml").write_text(CODER)
    status, out, _ = threadcrew("teams", "check", "t.yaml")
    assert (status, out) == (0, "t.yaml is valid: t, a two_agent team of CodeGenAgent.\n")


def test_schema(threadcrew):
    assert threadcrew("teams", "schema") == (0, team_file_schema(), "")
