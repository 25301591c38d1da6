"""Repositories, from a real git server."""

import io
import logging
import random
import tarfile
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.git_server import LOGIN, TOKEN, serving
from tests.support.projects import SHOP, applied, git, under, write
from tests.support.threads import ADA, BOB, edit_file, run_code, team
from threadcrew import Person, Settings
from threadcrew.cli import doctor
from threadcrew.errors import SetupError, ThreadcrewError
from threadcrew.files import repositories
from threadcrew.settings.repositories import Repository
from threadcrew.store.codec import encode
from threadcrew.testing import tool_call

ALL = under("services/billing", SHOP) | {
    "AGENTS.md": b"Write British English.\n",
    "notes.txt": b"$Format:%H$ $Id$\n",
    ".gitattributes": b"tests export-ignore\n* filter=theirs ident export-subst eol=crlf\n",
    ".gitmodules": b'[submodule "lib"]\npath = lib\nurl = ../lib\n',
}
PRICE = "services/billing/src/shop/price.py"
RELEASE = ALL | {PRICE: b"def gross(net):\n    return net * 3\n"}


def commit(folder, branch, files):
    write(folder, files)
    for command in (f"checkout -B {branch}", "add ."):
        git(folder, *command.split())
    git(folder, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")
    git(folder, "commit", "-m", branch)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repositories")
    for name in ("shop", "large", "empty"):
        git(folder, "init", name)
    commit(folder / "shop", "release/2", RELEASE)
    commit(folder / "shop", "trunk", ALL)
    large = folder / "large"
    commit(large, "swells", {"zeros": bytes(3 * 2**20)})
    commit(large, "trunk", {"noise": random.Random(0).randbytes(3 * 2**19)})
    entry = f"100644 blob {git(large, 'rev-parse', 'HEAD:zeros').decode().strip()}"
    for _ in range(9):
        tree = git(large, "mktree", given="".join(f"{entry}\t{n}\n" for n in range(10)).encode())
        entry = f"040000 tree {tree.decode().strip()}"
    git(large, "branch", "endless", git(large, "commit-tree", tree.strip(), "-m", "-").strip())
    with serving(folder) as server:
        yield server


@pytest.fixture
def listed(server):
    def listed(name="shop", **keys):
        return {
            "url": f"{server.url}/{name}",
            "token": TOKEN,
            "allowed": {"people": [ADA.id]},
        } | keys

    return listed


@pytest.fixture
def ask(threads, listed):
    def ask(text, *replies, of=None, by=ADA, **keys):
        settings = {"repositories": {"shop": listed(**keys)}}
        return threads.ask(of or team(), text, *replies, actions=True, by=by, settings=settings)

    return ask


def fetch(**arguments):
    return tool_call("fetch_repository", name="shop", **arguments)


async def test_a_folder_of_a_branch_is_mended_and_the_token_goes_nowhere(
    ask, server, monkeypatch, caplog, tmp_path
):
    commands = []

    def note_commands(_):
        for path in Path("/proc").glob("*/cmdline"):
            with suppress(OSError):
                if server.url in (command := path.read_text(errors="replace")):
                    commands.append(command)

    monkeypatch.setattr(server, "on_request", note_commands)
    caplog.set_level(logging.DEBUG)
    thread = await ask(
        "In Shop, fix billing on release/2",
        fetch(branch="release/2", folder="services/billing/"),
        run_code("env; find . -type f", language="bash"),
        edit_file(f"shop/{PRICE}", "net * 3", "net * 6 // 5"),
        "Fixed.",
        of=team(attached_tests=True),
    )
    assert thread.outcome == "verified" and thread.paths == ["shop.patch", f"shop/{PRICE}"]
    assert "Write British English." in thread.results[0] and "notes.txt" not in thread.printed[0]
    fixed = RELEASE | {PRICE: b"def gross(net):\n    return net * 6 // 5\n"}
    plain = {path: it for path, it in RELEASE.items() if path != ".gitattributes"}
    assert applied(await thread.file("shop.patch"), plain, tmp_path).items() <= fixed.items()
    seen = "\n".join([*map(encode, thread.events), thread.prompt(), caplog.text, *commands])
    assert commands and TOKEN not in seen and LOGIN not in seen


async def test_files_come_as_committed_and_nothing_is_run(listed, tmp_path, monkeypatch):
    ran, hooks = tmp_path / "ran", tmp_path / "template/hooks"
    write(hooks, {"reference-transaction": f"#!/bin/sh\ntouch {ran}".encode()})
    (hooks / "reference-transaction").chmod(0o755)
    own = f"""
        [filter "theirs"]\nsmudge = touch {ran}\n[core]\nhooksPath = {hooks}
        [tar "tar"]\ncommand = touch {ran}\n[url "/nowhere/"]\ninsteadOf = http://
    """
    write(tmp_path, {".gitconfig": own.encode()})
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / ".gitconfig"))
    monkeypatch.setenv("GIT_TRACE", str(ran))
    snapshot = await repositories.fetch(Repository(**listed()), "", "", 10)
    with tarfile.open(fileobj=io.BytesIO(snapshot.archive)) as archive:
        assert {it.name: archive.extractfile(it).read() for it in archive if it.isfile()} == ALL
    assert (snapshot.branch, snapshot.submodules) == ("trunk", ("lib",))
    assert not ran.exists() and not any(scratch.iterdir())


@pytest.mark.parametrize(
    ("keys", "branch", "part", "cause"),
    [
        ({"token": "wrong"}, "", "", "the credential was refused"),
        ({"token": None}, "", "", "the credential was refused"),
        ({"name": "absent"}, "", "", "no git repository at its address"),
        ({"name": "moved"}, "", "", "redirects"),
        ({"name": "tactless"}, "", "", "^its server answered with an error$"),
        ({"name": "empty"}, "", "", "it is empty"),
        ({}, "release-2", "", "no branch 'release-2'. Did you mean 'release/2'"),
        ({}, "--upload-pack=false", "", "no branch"),
        ({}, "", "service*", "trunk has no folder"),
        ({}, "", "notes.txt", "trunk has no folder"),
        ({"name": "large", "max_mb": 1}, "", "", "download is over 1 MB"),
        ({"name": "large"}, "swells", "", "too large for the working folder"),
        ({"name": "large", "max_mb": 9}, "endless", "", "too large for the working folder"),
    ],
)
async def test_a_failure_names_its_cause(listed, monkeypatch, keys, branch, part, cause):
    monkeypatch.setattr(repositories, "_MAX_LISTING_MB", 1)
    with pytest.raises(ThreadcrewError, match=cause):
        await repositories.fetch(Repository(**listed(**keys)), branch, part, 2)


async def test_a_server_that_hangs_is_given_up(listed, server, monkeypatch):
    over = threading.Event()
    monkeypatch.setattr(server, "on_request", lambda _: over.wait())
    with pytest.raises(SetupError, match=r"took over 0\.3 s"):
        await repositories.default_branch(Repository(**listed(timeout=0.3)))
    over.set()


@pytest.mark.parametrize(
    ("by", "allowed"),
    [
        (ADA, {}),
        (BOB, {"people": [ADA.id]}),
        (Person(id="admin", name="Admin", admin=True), {"people": [ADA.id]}),
        (Person(id="web:1", name="Visitor", site="docs", groups=["staff"]), {"groups": ["staff"]}),
    ],
    ids=["by default", "another person", "the admin", "a visitor"],
)
async def test_whoever_is_not_allowed_never_hears_of_it(ask, by, allowed):
    thread = await ask("Show me shop", fetch(), "I cannot.", by=by, allowed=allowed)
    assert "fetch_repository" not in [tool.name for tool in thread.model.requests[0].tools]
    assert "There is no tool" in thread.results[0]


async def test_a_person_has_to_name_it(ask):
    which = tool_call("ask_person", question="Which?", choices=["shop"])
    thread = await ask("Look at the workshop", fetch(), which, fetch(), "Seen.")
    await thread.answer("shop")
    assert "Nobody has named shop" in thread.results[0]
    assert thread.results[2].startswith("Fetched 11 files of shop, branch trunk, at ")


async def test_it_is_closed_to_a_run_that_an_outsider_has_written_in(ask):
    thread = await ask("Hello", tool_call("ask_person", question="Yes?"), fetch(), "I cannot.")
    await thread.say("Show me shop", by=BOB)
    assert "The repository shop is not open to Bob" in thread.results[1]


async def test_doctor_tries_each(listed):
    settings = Settings(repositories={"old": listed(token="old"), "shop": listed(allowed={})})
    with pytest.raises(SetupError) as failure:
        await doctor._try_repositories(settings)
    for finding in ("old: the credential was refused.", "shop (trunk) answered.", "shop: nobody"):
        assert finding in str(failure.value)


@pytest.mark.parametrize("url", [f"https://me:{TOKEN}@git.example/a", "git@git.example:a", "/a"])
def test_an_address_is_http_and_holds_no_credential(url):
    with pytest.raises(SetupError, match="write https://HOST/PATH") as refusal:
        Settings(repositories={"shop": {"url": url}})
    assert TOKEN not in str(refusal.value)


async def test_what_is_fetched_after_a_card_is_not_run_by_that_cards_checks(ask):
    careful = team(approval="each", checks=[{"command": "ls services"}])
    thread = await ask("Test shop", run_code("print(1)"), fetch(), "Done.", of=careful)
    assert not thread.card.folders
    await thread.approve()
    assert thread.all("action_finished")[-1].project and not thread.all("check_started")
    assert thread.outcome != "verified"
