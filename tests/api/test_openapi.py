"""The OpenAPI file, as a client that we did not write reads it."""

import asyncio
import os
import re

import schemathesis
from hypothesis import Phase, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.api.asking import SECRET, ask
from tests.web.harness import ADMIN_TOKEN, bearer, python

EXAMPLES = int(os.environ.get("SCHEMATHESIS_EXAMPLES", "6"))
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]


async def test_schemathesis_finds_no_server_error_and_no_answer_off_the_schema(launch):
    webhooks = {"coder": {"secret": SECRET, "task": "Look"}}
    server = await launch(python("print(1)"), "Done.", incoming_webhooks=webhooks)
    status, path = await ask(server.admin)
    await server.admin.approve(path)
    await server.admin.until(path, "run_finished")
    await server.admin.post("/recipes", json={"name": "coder", "conversation": status["id"]})
    # Random names would only ever meet 404, so each case is sent with real ones as well.
    real = {"id": status["id"], "name": "coder"}
    statuses = {}

    def try_out(operation, mode):
        @settings(max_examples=EXAMPLES, phases=[Phase.generate])
        @given(case=operation.as_strategy(generation_mode=mode))
        def send(case):
            if "wait" in (case.query or {}):
                case.query["wait"] = 0
            made_up = dict(case.path_parameters or {})
            known = {name: real.get(name, value) for name, value in made_up.items()}
            for case.path_parameters in (made_up, known) if made_up else (made_up,):
                answer = case.call_and_validate(headers=bearer(ADMIN_TOKEN), checks=CHECKS)
                statuses.setdefault(operation.label, set()).add(answer.status_code)

        send()

    def try_all():
        schema = schemathesis.openapi.from_url(f"{server.url}/openapi.json")
        operations = [each.ok() for each in schema.get_all_operations()]
        for operation in sorted(operations, key=lambda each: each.method.lower() == "delete"):
            try_out(operation, schemathesis.GenerationMode.POSITIVE)
            if len(operation.body) or len(operation.query):
                try_out(operation, schemathesis.GenerationMode.NEGATIVE)
        return len(operations)

    assert await asyncio.to_thread(try_all) == len(statuses)
    assert {200, 404, 422} <= statuses["POST /v1/conversations/{id}/messages"]


async def test_the_docs_page_has_every_route_and_loads_nothing(launch):
    server = await launch()
    api, page = (await server.http.get("/openapi.json")).json(), await server.http.get("/docs")

    for path, operations in api["paths"].items():
        for method, operation in operations.items():
            assert f"{method.upper()} {path}<" in page.text and operation["description"]
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'; style-src 'sha")
    assert not re.search(r"<script|<link|<img|src=|url\(|@import", page.text)
    anchors = {f"#{id}" for id in re.findall(r' id="([^"]+)"', page.text)}
    assert set(re.findall(r'href="([^"]+)"', page.text)) - anchors == {"openapi.json"}
