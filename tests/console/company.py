"""A company whose people sign in through an OpenID Connect provider that we did not write."""

import threading
from contextlib import contextmanager

import flask
import oidc_provider_mock
from werkzeug.serving import make_server

from tests.web.harness import Caller

CLIENT_SECRET = "the-clients-secret"
STAFF = {
    "vi": {"name": "Vi Ewer", "groups": ["staff"]},
    "ada": {"name": "Ada Lovelace", "email": "Ada@Corp.example", "email_verified": True},
    "bo": {"name": "Bo Builder", "groups": ["staff", "makers"]},
    "grace": {"name": "Grace Hopper", "email": "grace@corp.example", "email_verified": True},
    "outsider": {"email": "out@corp.example", "email_verified": True, "groups": ["sales"]},
    "grace@corp.example": {"email": "grace@corp.example", "email_verified": False},
}
ROLES = {
    "viewer": {"groups": ["staff"]},
    "approver": {"emails": ["ada@corp.example"]},
    "builder": {"groups": ["makers"]},
    "admin": {"emails": ["GRACE@corp.example"]},
}


class Company:
    def __init__(self, issuer, token_requests):
        self.token_requests = token_requests
        oidc = {"issuer": issuer, "client_id": "crew", "client_secret": CLIENT_SECRET}
        people = {"ada@corp.example": ["slack:UADA"]}
        self.settings = {"oidc": oidc, "roles": ROLES, "people": people}

    async def way_back(self, browser, who, start="/console/oidc/start", **changes):
        """Where the provider sends that browser once the person has signed in there."""
        there = (await browser.get(start)).next_request.url.copy_merge_params(changes)
        return (await browser.post(there, data={"sub": who})).headers["location"]

    async def signed_in(self, site, who):
        browser = await site._client("")
        assert (await browser.get(await self.way_back(browser, who))).next_request.url.query == b""
        browser.base_url = f"{site.url}/console/api"
        browser.headers["X-CSRF-Token"] = (await browser.get("/session")).json()["csrf"]
        return Caller(browser)


@contextmanager
def company():
    users = [oidc_provider_mock.User(sub=sub, claims=claims) for sub, claims in STAFF.items()]
    app, token_requests = oidc_provider_mock.app(require_nonce=True, user_claims=users), []

    @app.before_request
    def note():
        if flask.request.path.endswith("/token"):
            token_requests.append(flask.request.form)

    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.05,)).start()
    try:
        # The console is on 127.0.0.1, so to a browser this is another site.
        yield Company(f"http://localhost:{server.server_port}", token_requests)
    finally:
        server.shutdown()
        server.server_close()
