"""A team with hosts: what its card says, who bounds it, and what is never done unasked."""

import pytest

from tests.sandbox.site import serving
from tests.support.threads import ADA, Thread, bash, python, team
from threadcrew.conversation.wording import sandbox_terms
from threadcrew.effects.network import without_remedies
from threadcrew.errors import InvalidInput
from threadcrew.testing import ScriptedModel


@pytest.fixture
def site():
    with serving() as server:
        yield server


def allowing(site, **more):
    return {"sandbox_hosts": [site.host], "sandbox_private_addresses": ["127.0.0.1"], **more}


def scraper(site, **options):
    return team(sandbox={"hosts": [site.host]}, **options)


def fetch(host, then=""):
    return python(f"from urllib.request import *\nprint(urlopen('http://{host}/').read())\n{then}")


async def test_the_card_shows_the_hosts_that_both_lists_have_and_the_digest_covers_them(
    threads, site
):
    cards = []
    for hosts in ([], [site.host, "other.example"]):
        asking = team(approval="each", sandbox={"hosts": hosts})
        thread = await threads.ask(asking, "Go", fetch(site.host), "Hi.", settings=allowing(site))
        cards.append(thread.card)
    assert cards[0].digest != cards[1].digest
    assert sandbox_terms(cards[1].sandbox).startswith(f"network to {site.host}, 60 s")
    assert f"It can reach {site.host} and no other host" in thread.prompt()
    assert (await thread.approve()).printed == ["b'hello'\n"]


@pytest.mark.parametrize(
    ("team_hosts", "operator_hosts", "remedy"),
    [
        ([], [], "the team's sandbox.hosts and in the setting sandbox_hosts"),
        ([], ["*"], "listed in the team's sandbox.hosts."),
        (["shop.invalid"], [], "listed in the setting sandbox_hosts."),
    ],
)
async def test_a_blocked_connection_ends_the_repairs_and_names_the_setting(
    threads, team_hosts, operator_hosts, remedy
):
    asking = team(sandbox={"hosts": team_hosts}, checks=[{"command": "true"}])
    settings = {"sandbox_hosts": operator_hosts}
    thread = await threads.ask(asking, "Go", fetch("shop.invalid"), "Notes.", settings=settings)
    assert (thread.outcome, len(thread.printed)) == ("failed", 1)
    assert "a connection to shop.invalid" in thread.end.reason and remedy in thread.end.reason
    assert without_remedies(thread.end.reason).endswith("shop.invalid, which is not allowed.")


async def test_a_blocked_check_ends_the_repairs_too(threads):
    code = python("from urllib.request import urlopen\ndef get(): urlopen('http://shop.invalid')")
    asking = team(checks=[{"command": "python -c 'import main; main.get()'"}])
    thread = await threads.ask(asking, "Go", code)
    assert thread.outcome == "failed" and "needs a connection to shop.invalid" in thread.end.reason


async def test_a_private_address_has_to_be_listed_too(threads, site):
    settings = {"sandbox_hosts": [site.host]}
    thread = await threads.ask(scraper(site), "Go", fetch(site.host), "Notes.", settings=settings)
    assert "sandbox_private_addresses" in thread.end.reason and site.visits == []


async def test_a_program_that_copes_with_one_blocked_link_keeps_its_result(threads, site):
    code = fetch(site.host, "try: urlopen('http://ads.invalid')\nexcept OSError: pass")
    thread = await threads.ask(scraper(site), "Go", code, "Hi.", settings=allowing(site))
    [execution] = thread.all("execution_finished")
    assert execution.needs is None and "Blocked: a connection to ads.invalid" in execution.notes[0]


@pytest.mark.parametrize("approval", ["once", "each"])
async def test_one_click_never_covers_later_code_that_has_a_network(threads, site, approval):
    replies = python("1 / 0"), fetch(site.host)
    asking = scraper(site, approval=approval)
    thread = await threads.ask(asking, "Go", *replies, settings=allowing(site))
    with pytest.raises(InvalidInput, match="rest of the run"):
        await thread.approve(rest_of_run=True)
    await thread.approve()
    assert (thread.events[-1].type, site.visits) == ("approval_requested", [])


@pytest.mark.parametrize("allowed_at_first", [True, False])
async def test_code_gets_only_hosts_that_were_on_its_card_and_are_still_allowed(
    threads, site, allowed_at_first
):
    settings = [allowing(site, sandbox_hosts=["localhost:1"]), allowing(site)]
    first, later = reversed(settings) if allowed_at_first else settings
    asking = team(approval="each", sandbox={"hosts": [site.host, "localhost:1"]})
    thread = await threads.ask(asking, "Go", fetch(site.host), settings=first, role="serve")
    await thread.crew.__aexit__()
    thread.crew = await threads.crew(ScriptedModel("Notes."), later, role="serve")
    await thread.approve()
    assert thread.all("execution_finished")[0].needs and site.visits == []


@pytest.mark.parametrize("step", ["execution_started", "check_started"])
@pytest.mark.parametrize("choice", ["retry", "stop"])
async def test_after_a_crash_a_person_decides_whether_it_runs_again(threads, site, step, choice):
    nap = "sleep 600"
    code, check = (nap, "true") if step == "execution_started" else ("true", nap)
    asking = scraper(site, checks=[{"command": check}])
    thread = await threads.begin(asking, "Go", bash(code), settings=allowing(site), role="serve")
    await thread.until(step)
    await thread.crew.__aexit__()
    thread = Thread(
        await threads.crew(ScriptedModel(), allowing(site), role="serve"), thread.id, None
    )
    request = await thread.until("input_requested")
    assert site.host in request.text and len(thread.all(step)) == 1

    await thread.crew.answer(thread.id, request.request_id, choice, by=ADA)
    then = await thread.until([step, "run_finished"])
    assert then.type == step if choice == "retry" else then.outcome == "stopped"


async def test_a_package_is_installed_for_the_code_and_for_its_checks(threads, site):
    code = python("import greeting\nprint(greeting.WORD)")
    settings = allowing(site, sandbox_package_index=f"http://{site.host}/simple")
    asking = scraper(site, checks=[{"command": "python main.py"}])
    replies = code, f"{bash('pip install numpy greeting==1.0')}\n{code}"
    thread = await threads.ask(asking, "Go", *replies, settings=settings)
    assert "`pip install` line above the code installs" in thread.prompt()
    assert (thread.outcome, thread.printed[-1]) == ("verified", "installed\n")
    assert await thread.file("requirements.txt") == b"greeting==1.0\n"


async def test_a_requirements_file_that_a_person_sent_is_left_alone(threads, site):
    settings = allowing(site, sandbox_package_index=f"http://{site.host}/simple")
    reply, files = python("!pip install greeting\nimport greeting"), {"requirements.txt": b"numpy"}
    thread = await threads.ask(scraper(site), "Go", reply, "Ok.", files=files, settings=settings)
    assert {file.path for file in thread.end.files} == {"main.py", "requirements-more.txt"}
