"""The docs' examples work, and their links lead somewhere."""

import re
import runpy
from pathlib import Path

import pytest

from tests.support.providers import OpenAIServer
from threadcrew import load_team
from threadcrew.replies.fences import split_fences

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(label, *pages):
    found = (split_fences((ROOT / "docs" / page).read_text())[0] for page in pages)
    return [block.code for page in found for block in page if block.label == label]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", split_fences(page.read_text())[1])
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("text", blocks("yaml", "teams.md", "checks.md", "from-autogen.md"))
def test_team_files_load(text):
    rest = "participants: [CodeGenAgent, CriticAgent]\nchecks: [{lint: true}]\n"
    Path("team.yaml").write_text(text if "participants" in text else rest + text)
    assert len(load_team("team.yaml").agents) > 1


def test_python_examples_run(sandbox_settings, monkeypatch, capsys):
    with OpenAIServer("print(1060)") as server:
        settings = {f"THREADCREW_{name.upper()}": str(v) for name, v in sandbox_settings.items()}
        for name, value in (settings | server.environment).items():
            monkeypatch.setenv(name, value)
        for code in blocks("python", "python.md"):
            Path("example.py").write_text(code)
            runpy.run_path("example.py")
    assert capsys.readouterr().out == "verified 1060\n\n"
