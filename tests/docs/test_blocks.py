"""Every block of code in the README and the docs is run, or read by the parser that it is for."""

import base64
import json
import re
import runpy
import subprocess
import tomllib
from datetime import UTC, datetime
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import jsonschema
import pytest
import yaml
from standardwebhooks import Webhook

from tests.docs import shell
from tests.support.pages import ROOT, blocks
from threadcrew import Settings, load_team
from threadcrew.automation.outgoing_webhooks import Happening, Payload
from threadcrew.conversation.events import RunFinished
from threadcrew.mcp_server.reports import Report
from threadcrew_web.failures import ErrorAnswer

UNCHECKED = ("text", "caddyfile", "html", "js", "jsx", "nginx")
SECRET = "whsec_" + base64.b64encode(bytes(32)).decode()


def check_python(block, request):
    """A comment after `print` is what it must print."""
    request.getfixturevalue("provider").script("print(1060)")
    capsys, now = request.getfixturevalue("capsys"), datetime.now(UTC)
    _give_the_secrets_named(block.text, request)
    signed = {"id": "1", "timestamp": str(int(now.timestamp()))}
    signed["signature"] = Webhook(SECRET).sign("1", now, "{}")
    the_readers_own = {
        "user": SimpleNamespace(id=1, name="Customer"),
        "secret": SECRET,
        "request_body": "{}",
        "request_headers": {f"webhook-{name}": value for name, value in signed.items()},
    }
    Path("example.py").write_text(block.text)
    runpy.run_path("example.py", the_readers_own, "__main__")
    promised = re.findall(r"^\s*print\(.*\)  # (.*)", block.text, re.MULTILINE)
    assert list(filter(None, capsys.readouterr().out.splitlines())) == promised


def check_sh(block, request):
    """test_walkthroughs.py runs those that need nothing beyond this machine."""
    subprocess.run(["bash", "-n"], input=block.text, text=True, check=True)
    for arguments in shell.invocations(block.text):
        shell.parse(arguments)
    for words in shell.simple_commands(block.text):
        for word in words:
            if re.match(r"(bench|examples|scripts|tests)/", word):
                assert (ROOT / word).exists()
            elif re.match(r"(bench|tests)\.", word):
                assert find_spec(word)
    _check_variables(shell.variables(block.text))


def check_toml(block, request):
    if project := tomllib.loads(block.text).get("project"):
        request.getfixturevalue("monkeypatch").syspath_prepend(ROOT / "examples")
        for group, entries in project["entry-points"].items():
            assert entry_points(group=group)
            assert all(callable(EntryPoint(*entry, group).load()) for entry in entries.items())
        return
    # Such as THREADCREW_OUTGOING_WEBHOOKS__OPS__SECRET, for [outgoing_webhooks.ops].
    for table in re.findall(r"^\[(\w+\.\w+)\]", block.text, re.MULTILINE):
        variable = f"THREADCREW_{table.upper().replace('.', '__')}__SECRET"
        if variable in block.page.spans:
            _give_the_secrets_named(variable, request)
    Path("threadcrew.toml").write_text(block.text)
    Settings()


def check_yaml(block, request):
    data = yaml.safe_load(block.text)
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    if "services" in data:
        assert data["services"].keys() <= services.keys()
    elif "scrape_configs" in data:
        hosts = re.findall(r'(?:targets|names): \["?(\w+)', block.text)
        assert set() < set(hosts) <= services.keys()
    else:  # A team file, or some keys of one.
        rest = "participants: [CodeGenAgent, CriticAgent]\nchecks: [{lint: true}]\n"
        text = block.text if "participants" in block.text else rest + block.text
        Path("team.yaml").write_text(text)
        load_team("team.yaml")
        schema = json.loads((ROOT / "docs/team.schema.json").read_text())
        jsonschema.Draft202012Validator(schema).validate(yaml.safe_load(text))


def check_json(block, request):
    match data := json.loads(block.text):
        case {"mcpServers": {"threadcrew": server}}:
            shell.parse(server["args"])
            _check_variables(server["env"])
        case {"error": _}:
            ErrorAnswer.model_validate(data)
        case {"note": _}:
            Report.model_validate(data)
        case {"data": {"event": shortened} as happening}:
            assert data.keys() == Payload.model_fields.keys()
            assert happening.keys() == Happening.model_fields.keys()
            assert shortened.keys() <= RunFinished.model_fields.keys()


def _check_variables(variables):
    """In `.env`, where an unknown name is an error."""
    Path(".env").write_text("".join(f"{name}='{value}'\n" for name, value in variables.items()))
    Settings()


def _give_the_secrets_named(text, request):
    for variable in re.findall(r"THREADCREW_\w+SECRET", text):
        request.getfixturevalue("monkeypatch").setenv(variable, SECRET)


CHECKS = {
    "json": check_json,
    "python": check_python,
    "sh": check_sh,
    "toml": check_toml,
    "yaml": check_yaml,
}


@pytest.mark.parametrize("block", [it for it in blocks() if it.language not in UNCHECKED], ids=str)
def test_block(block, request):
    assert block.language in CHECKS, f"Label it as one of {[*CHECKS, *UNCHECKED]}."
    CHECKS[block.language](block, request)
