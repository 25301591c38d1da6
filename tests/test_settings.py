"""Settings as people give them, and what they are told about a mistake."""

import os
import re
import traceback
from pathlib import Path

import pytest

from tests.models.asking import ask
from tests.support.providers import AnthropicServer
from threadcrew import Crew
from threadcrew.errors import SetupError
from threadcrew.models.choose import open_model
from threadcrew.progress import Progress
from threadcrew.settings import Ceilings, Settings

SECRET = "sk-never-shown-0123456789"
TOML = 'model = "a/b"\nsandbox = "docker"\ndemo_hosts = ["x", "y"]\n[ceilings]\nusd = 5\n'
DOTENV = (
    "THREADCREW_MODEL=a/b\nTHREADCREW_SANDBOX=docker\n"
    "THREADCREW_DEMO_HOSTS=x,y\nTHREADCREW_CEILINGS__USD=5\n"
)


def save(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def test_each_place_wins_over_the_one_before(monkeypatch):
    save("threadcrew.toml", "[ceilings]\nusd = 1\ntokens = 1\ntimeout = 1\nmax_rounds = 1")
    save(".env", "\n".join(f"THREADCREW_CEILINGS__{name}=2" for name in ("TOKENS", "TIMEOUT")))
    monkeypatch.setenv("THREADCREW_CEILINGS__TIMEOUT", "3")
    monkeypatch.setenv("THREADCREW_CEILINGS__MAX_ROUNDS", "3")
    monkeypatch.setenv("THREADCREW_CEILINGS__USD", "")
    settings = Settings(ceilings={"max_rounds": 4})
    assert settings.ceilings == Ceilings(usd=1, tokens=2, timeout=3, max_rounds=4)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(
            (name, saved)
            for name, text in (("threadcrew.toml", TOML), (".env", DOTENV))
            for saved in (
                text,
                text.encode("utf-8-sig"),
                text.encode("utf-16"),
                text.replace("\n", "  \r\n"),
                text.replace("docker", "Docker\u00a0"),
            )
        ),
        ("threadcrew.toml", TOML.replace("model", "THREADCREW_MODEL").replace("usd", "USD")),
        ("threadcrew.toml", "[Threadcrew]\n" + TOML.replace("[ceil", "[Threadcrew.ceil")),
        ("threadcrew.toml", TOML.replace('["x", "y"]', '"x, y"').replace("d_h", "d-h")),
        (".env", DOTENV.lower().replace("=", " = ").replace("threadcrew", "export threadcrew")),
        (".env", DOTENV.replace("a/b", "\u201ca/b\u201d").replace("x,y", '["x", "y"]')),
        (".env", "WHO=a\n" + DOTENV.replace("a/b", '"${WHO}/b"  # Ours')),
        (".env", f"# Café\nMODEL=c/d\nnot a variable\n{DOTENV}".encode("cp1252")),
    ],
)
def test_a_file_as_people_save_and_type_it(name, content):
    save(name, content)
    settings = Settings()
    assert (settings.model, settings.sandbox) == ("a/b", "docker")
    assert (settings.demo_hosts, settings.ceilings.usd) == (("x", "y"), 5)


def test_a_folder_may_start_at_home(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    save(".env", "THREADCREW_TEAMS_DIR=~/teams")
    assert Settings().teams_dir == tmp_path / "teams"


def test_what_is_passed_to_an_mcp_server_is_kept_to_the_letter():
    save("threadcrew.toml", '[mcp_servers.Files]\nCommand = "x"\nenv = {Aa = " b", C = ""}')
    env = Settings().mcp_servers["Files"].env
    assert {name: value.get_secret_value() for name, value in env.items()} == {"Aa": " b", "C": ""}


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("threadcrew.toml", '# modle = 1\nmodle = "a"', ":2: modle .* Did you mean 'model'"),
        ("threadcrew.toml", "[ceilings]\n\nusd = 0", ":3: ceilings.usd must be more than 0"),
        ("threadcrew.toml", "[ceilings]\ntimeout = inf", ":2: ceilings.timeout must be a number"),
        ("threadcrew.toml", '[ceilings]\nmodel = "a"', ":2: .* above the first"),
        ("threadcrew.toml", 'model = "a"\nMODEL = "b"', ":2: MODEL is already set"),
        ("threadcrew.toml", "```toml\n```", ":1: .* code fence"),
        ("threadcrew.toml", 'sandbox = "podman"', ":1: sandbox must be 'auto', 'docker' or"),
        ("threadcrew.toml", f"admin_token = \u201c{SECRET}\u201d", ":1: .* curly quotes"),
        ("threadcrew.toml", f"\nadmin_token = {SECRET}", ":2: .* straight quotes"),
        ("threadcrew.toml", f'admin_token = ["{SECRET}"]', ":1: admin_token must be text"),
        ("threadcrew.toml", f'[mcp_servers.a]\nenv.K = "{SECRET}"', ":2: mcp_servers.a: give"),
        (".env", f"\n\nTHREADCREW_ADMIN_TOKN={SECRET}", ":3: .* 'THREADCREW_ADMIN_TOKEN'"),
        (".env", "THREADCRW_MODEL=a", ":1: THREADCRW_MODEL is not a setting"),
        (".env", f"THREADCREW_ADMIN_TOKEN:{SECRET}", ":1: .* NAME=value"),
        (".env", f"set THREADCREW_ADMIN_TOKEN={SECRET}", ":1: .* NAME=value"),
        (".env", f'THREADCREW_ADMIN_TOKEN="{SECRET}', ":1: .* close every quote"),
        (".env", f"THREADCREW_ADMIN_TOKEN=\u201c{SECRET}", ":1: .* curly quote"),
        (".env", "THREADCREW_TEAMS_DIR=équipes".encode("cp1252"), ":1: .* UTF-8"),
        (".env", "THREADCREW_MODEL_CONTEXT_WINDOW=8.000", ":1: .* whole number"),
        (".env", 'THREADCREW_TOOLS=["a"', ":1: THREADCREW_TOOLS is not valid JSON"),
    ],
)
def test_a_mistake_is_given_with_its_place_and_no_value(name, content, expected):
    save(name, content)
    with pytest.raises(SetupError, match=f"^{name}{expected}") as caught:
        Settings()
    assert SECRET not in "".join(traceback.format_exception(caught.value))


def test_all_mistakes_are_given_together(monkeypatch):
    save("threadcrew.toml", "model_timeout = 0")
    monkeypatch.setenv("THREADCREW_MODEL_RETRIES", "11")
    with pytest.raises(SetupError) as caught:
        Settings(tool=[])
    assert str(caught.value).splitlines() == [
        "Settings(): tool is not a setting. Did you mean 'tools'?",
        "threadcrew.toml:1: model_timeout must be more than 0.",
        "the environment: THREADCREW_MODEL_RETRIES must be at most 10.",
    ]


def test_an_unknown_name_in_the_environment_is_a_warning(monkeypatch, caplog):
    monkeypatch.setenv("THREADCREW_MODLE", SECRET)
    assert Settings().model is None
    assert "THREADCREW_MODLE" in caplog.text and "Did you mean 'THREADCREW_MODEL'?" in caplog.text
    assert SECRET not in caplog.text


def test_a_platforms_usual_variable_works_and_ours_wins_over_it(monkeypatch):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "usual")
    assert Settings().slack_bot_token.get_secret_value() == "usual"
    monkeypatch.setenv("THREADCREW_SLACK_BOT_TOKEN", "ours")
    assert Settings().slack_bot_token.get_secret_value() == "ours"


@pytest.mark.parametrize("is_exported", [False, True])
async def test_a_providers_key_in_dotenv(monkeypatch, is_exported):
    with AnthropicServer("Hi") as server, AnthropicServer() as elsewhere:
        base = server.base_url.removesuffix("/v1")
        saved = "a-stale-key-0123456789" if is_exported else server.key
        save(
            ".env", f"ANTHROPIC_API_KEY={saved}\nANTHROPIC_BASE_URL={base}\nOPENAI_API_KEY={SECRET}"
        )
        monkeypatch.setenv("ANTHROPIC_API_BASE", base if is_exported else elsewhere.base_url)
        if is_exported:
            monkeypatch.setenv("ANTHROPIC_API_KEY", server.key)
        settings = Settings(model=server.model)
        model = open_model(settings, Progress())
        try:
            assert (await ask(model)).text == "Hi"
        finally:
            await model.close()
    assert SECRET not in f"{server.requests}{os.environ}{settings!r}{settings.model_dump()}"


def test_a_predicate_is_found_in_the_working_folder():
    save("house_rules.py", "from pathlib import Path\nPath('imported').touch()\nis_done = bool")
    Crew(Settings(predicates="house_rules:is_done"))
    assert Path("imported").exists()
    with pytest.raises(SetupError, match=r"predicate 'house_rules:nope'.*module:function"):
        Crew(Settings(predicates="house_rules:nope"))


def leaf_fields(model, prefix=""):
    for name, field in model.model_fields.items():
        if hasattr(field.annotation, "model_fields"):
            yield from leaf_fields(field.annotation, f"{prefix}{name}.")
        else:
            yield prefix + name, field


def test_the_docs_list_every_setting_with_its_default():
    pages = "\n".join(
        page.read_text() for page in (Path(__file__).parents[1] / "docs").glob("*.md")
    )
    tables = "".join(re.findall(r"^\| Setting \| Default \| Meaning \|\n(?:\|.*\n)+", pages, re.M))
    listed = dict(re.findall(r"^\| `([\w.]+)` \| `?(.+?)`? \|", tables, re.MULTILINE))
    fields = dict(leaf_fields(Settings))
    assert listed.keys() == fields.keys()
    for name, field in fields.items():
        if not field.default_factory:
            is_none = field.default in (None, (), {})
            shown = field.default if isinstance(field.default, str) else str(field.default).lower()
            assert listed[name] == ("none" if is_none else shown), name
