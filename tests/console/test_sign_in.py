"""Signing in through a provider."""

import base64
import hashlib

import pytest
from playwright.async_api import expect

from tests.console.driver import WINDOW, Console, signed_in
from tests.web.harness import python
from threadcrew import Person, Settings
from threadcrew.crew.crew import internals
from threadcrew.errors import SetupError

pytestmark = pytest.mark.asyncio(loop_scope="module")


def refusal(answer):
    return answer.next_request.url.params.get("refused")


async def test_an_approver_signs_in_decides_and_goes_on_after_her_session_is_ended(
    launch, page, company
):
    site = await launch(python("print(6 * 7)"), "It is 42.", settings=company.settings)
    bob = Person(id="slack:UBOB", name="Bob", channel="slack:C1", in_public=True)
    await site.crew.start(None, "Multiply", by=bob)
    console = Console(page, site.url)
    await page.set_viewport_size(WINDOW)
    await console.go("inbox")
    through_provider = page.get_by_role("link", name="Sign in with your company account")

    await through_provider.click()
    await console.click("outsider")
    await expect(page.get_by_text("Your account has no role here")).to_be_visible()
    await through_provider.click()
    await console.click("ada")
    await expect(page.get_by_role("navigation")).to_contain_text("Ada Lovelace Approver")
    await expect(page.get_by_role("link", name="API keys")).to_have_count(0)
    await console.click("Approve")
    await expect(page.get_by_text("Nothing is waiting")).to_be_visible()

    await console.go("audit")
    await expect(page.get_by_role("table")).to_contain_text("console:ada@corp.exampleApproved")
    await page.evaluate("window.unsaved = 'work'")
    operator = await signed_in(site)
    await operator.http.delete("/people/sessions?person=console:ada@corp.example")
    async with page.context.expect_page() as opened:
        await through_provider.click()
    tab = await opened.value
    await tab.get_by_role("button", name="ada").first.click()
    await expect(tab.get_by_role("navigation")).to_be_visible()
    await page.evaluate("dispatchEvent(new Event('focus'))")
    await expect(page.get_by_role("navigation")).to_be_visible()
    assert await page.evaluate("window.unsaved") == "work"


async def test_the_answer_must_fit_this_browsers_state_nonce_and_verifier(launch, company, caplog):
    site = await launch(settings=company.settings)
    browser, other = await site._client(""), await site._client("")

    back = await company.way_back(browser, "ada", "/console/oidc/start?to=//evil.example")
    assert refusal(await other.get(back)) == "stale"
    await other.get("/console/oidc/start")
    assert refusal(await other.get(back)) == "stale"
    assert await internals(site.crew).records.kinds() == []
    assert (await browser.get(back)).headers["location"] == "/console#//evil.example"
    assert refusal(await browser.get(back)) == "stale"

    assert refusal(await other.get(await company.way_back(other, "ada", nonce="x"))) == "provider"
    assert "nonce" in caplog.text
    assert (await other.get("/console/api/session")).status_code == 401

    there = (await other.get("/console/oidc/start")).next_request.url
    await other.get((await other.post(there, data={"sub": "ada"})).headers["location"])
    digest = hashlib.sha256(company.token_requests[-1]["code_verifier"].encode()).digest()
    assert there.params["code_challenge"] == base64.urlsafe_b64encode(digest).decode().rstrip("=")
    assert there.params["code_challenge_method"] == "S256"
    there = (await other.get("/console/oidc/start")).next_request.url
    declined = await other.post(there, data={"action": "deny"})
    assert refusal(await other.get(declined.headers["location"])) == "declined"


async def test_an_account_alone_or_an_unverified_address_lets_nobody_in(launch, company):
    site = await launch(settings=company.settings)
    for who in ("outsider", "grace@corp.example"):
        browser = await site._client("")
        assert refusal(await browser.get(await company.way_back(browser, who))) == "role"
        assert (await browser.get("/console/api/session")).status_code == 401
    rows = (await (await signed_in(site)).get("/audit")).json()["rows"]
    assert [(row["person_id"], row["detail"].partition("gave ")[2]) for row in rows[1:]] == [
        ("oidc:grace@corp.example", "no verified address and no groups."),
        ("console:out@corp.example", "an address and the groups sales."),
    ]


async def test_a_secret_that_a_header_would_garble_goes_in_the_form(launch, company):
    oidc = company.settings["oidc"] | {"client_secret": "a+b/c%41="}
    await company.signed_in(await launch(settings=company.settings | {"oidc": oidc}), "vi")
    assert company.token_requests[-1]["client_secret"] == "a+b/c%41="


async def test_an_open_session_follows_the_settings(launch, company):
    site = await launch(settings=company.settings)
    bo, settings = await company.signed_in(site, "bo"), site.crew.settings

    async def role():
        return (await bo.get("/session")).json().get("role")

    assert await role() == "builder"
    settings.roles = Settings(roles={"viewer": {"groups": "staff"}}).roles
    assert await role() == "viewer"
    settings.oidc = settings.oidc.model_copy(update={"client_id": "another"})
    assert await role() is None


async def test_a_provider_that_is_away_or_misnamed_is_explained(launch, company, host, caplog):
    oidc = company.settings["oidc"]
    site = await launch(settings={"oidc": oidc | {"issuer": host.origin}})
    assert refusal(await site.http.get("/console/oidc/start")) == "provider"
    assert "Check oidc.issuer" in caplog.text and oidc["client_secret"] not in caplog.text
    assert (await (await signed_in(site)).get("/search")).status_code == 200


@pytest.mark.parametrize(
    ("sources", "id", "groups"),
    [
        ([{"email": "A@x.example", "email_verified": "true"}], "console:a@x.example", ()),
        (
            [{"email": "a@x.example", "xms_edov": True, "groups": ["1f"]}],
            "console:a@x.example",
            ("oidc:1f",),
        ),
        ([{"email": "a@x.example", "groups": "one"}], "oidc:7", ("oidc:one",)),
        ([{"email": "a@x.example", "email_verified": "false"}], "oidc:7", ()),
        (
            [{"email": "a@x.example"}, {"email_verified": True, "groups": ["g"]}],
            "oidc:7",
            ("oidc:g",),
        ),
        ([{"email": "\u212a@x.example", "email_verified": True}], "console:\u212a@x.example", ()),
    ],
)
async def test_claims_as_providers_give_them(sources, id, groups):
    from threadcrew.access.provider import person_of

    person = person_of("groups", *({"sub": "7", **source} for source in sources))
    assert (person.id, person.groups) == (id, groups)


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"oidc": {"issuer": "http://id.example", "client_id": "x"}}, "https://"),
        ({"oidc": {"issuer": "https://id.example"}}, "client_id"),
        ({"roles": {"admin": {"emails": "*@corp.example"}}}, "whole addresses"),
        ({"roles": {"owner": {"groups": "x"}}}, "viewer"),
        ({"people": {"a@x.example": "U024"}}, "slack:U024BE7LH"),
        ({"people": {"a@x.example": "slack:U1", "b@x.example": "slack:U1"}}, "listed twice"),
    ],
)
async def test_a_mistake_in_the_settings_is_named(settings, advice):
    with pytest.raises(SetupError, match=advice):
        Settings(**settings)
