"""What a page links to or names in passing exists."""

import re

import pytest

from tests.docs import shell
from tests.support.pages import pages
from threadcrew import Crew, Settings

every_page = pytest.mark.parametrize("page", pages(), ids=str)


@every_page
def test_links_lead_to_a_file_and_a_heading(page):
    anchors = {each.path: each.anchors for each in pages()}

    def leads_somewhere(link):
        file, _, anchor = link.partition("#")
        target = (page.path.parent / file).resolve() if file else page.path
        return target.exists() and (not anchor or anchor in anchors[target])

    assert [it for it in page.links if "://" not in it and not leads_somewhere(it)] == []


def test_the_readme_leads_to_every_page():
    readme, *others = pages()
    linked = {link.partition("#")[0] for link in readme.links}
    assert [str(page) for page in others if str(page) not in linked] == []


@every_page
def test_commands_flags_variables_and_methods_exist(page):
    assert [span for span in page.spans if not _exists(span)] == []


def _exists(span):
    if span.startswith("threadcrew "):
        command, rest = shell.command_for(re.sub(r"[\[\]]", "", span).split()[1:])
        flags = {flag for each in command.params for flag in each.opts}
        is_misnamed = hasattr(command, "list_commands") and rest and rest[0].islower()
        return not is_misnamed and {word for word in rest if word.startswith("--")} <= flags
    if variable := re.match(r"THREADCREW_([A-Z]+(?:_[A-Z]+)*)", span):
        return variable[1].lower() in Settings.model_fields
    if method := re.match(r"(?:await )?crew\.(\w+)(\(|$)", span):
        return hasattr(Crew, method[1])
    return True
