"""What the deployment's files promise, as far as reading them shows."""

import re
from pathlib import Path

import pytest
import yaml

from threadcrew.settings import PLATFORM_VARIABLES, Settings
from threadcrew.validation import bare

ROOT = Path(__file__).parents[2]
COMPOSE = (ROOT / "docker-compose.yml").read_text()
SERVICES = yaml.safe_load(COMPOSE)["services"]
EXAMPLE = (ROOT / ".env.example").read_text()
EXAMPLE_UNCOMMENTED = re.sub(r"(?m)^# (?=[A-Z_]+=)", "", EXAMPLE)


def services_that_mention(word):
    return {name for name, service in SERVICES.items() if word in str(service)}


@pytest.mark.parametrize(
    ("secret", "holders"),
    [
        ("docker.sock", {"worker"}),
        ("DOCKER_GID", {"worker"}),
        ("THREADCREW_MODEL_API_KEY", {"worker"}),
        ("THREADCREW_ADMIN_TOKEN", {"web"}),
        ("SLACK_BOT_TOKEN", {"web"}),
        ("DISCORD_TOKEN", {"web"}),
        ("REDIS_PASSWORD", {"web", "worker", "redis"}),
        ("env_file", set()),
        ("privileged", set()),
    ],
)
def test_each_power_reaches_only_those_that_need_it(secret, holders):
    assert services_that_mention(secret) == holders


@pytest.mark.parametrize("secret", ["REDIS_PASSWORD", "THREADCREW_ADMIN_TOKEN"])
def test_a_secret_has_no_default_and_cannot_be_left_out(secret):
    assert f"${{{secret}:?" in COMPOSE
    assert f"\n{secret}=\n" in EXAMPLE


def test_only_the_web_port_is_published_and_on_loopback():
    published = {name: each["ports"] for name, each in SERVICES.items() if "ports" in each}
    assert published == {"web": ["${WEB_ADDRESS:-127.0.0.1}:${WEB_PORT:-8000}:8000"]}


def test_redis_keeps_every_write_on_a_private_network():
    redis = SERVICES["redis"]
    options = dict(re.findall(r"--(\S+) (\S+)", redis["command"]))
    assert options == {
        "appendonly": "yes",
        "appendfsync": "always",
        "maxmemory-policy": "noeviction",
        "requirepass": "${REDIS_PASSWORD}",
    }
    assert (redis["volumes"], redis["networks"]) == (["redis-data:/data"], ["store"])
    assert yaml.safe_load(COMPOSE)["networks"]["store"] == {"internal": True}


@pytest.mark.parametrize("name", SERVICES)
def test_every_service_is_confined(name):
    assert SERVICES[name]["read_only"] and SERVICES[name]["cap_drop"] == ["ALL"]
    assert SERVICES[name]["security_opt"] == ["no-new-privileges:true"]


@pytest.mark.parametrize("name", ["web", "worker", "redis"])
def test_every_lasting_service_is_watched_and_restarted(name):
    assert SERVICES[name]["healthcheck"]["test"]
    assert SERVICES[name]["restart"] == "unless-stopped"


def test_a_worker_is_given_longer_than_its_drain():
    grace = int(SERVICES["worker"]["stop_grace_period"].removesuffix("s"))
    assert grace >= Settings().drain_seconds + 10


def test_the_sandbox_image_is_the_packages_own():
    context = ROOT / SERVICES["sandbox-image"]["build"]["context"]
    assert context.is_relative_to(ROOT / "core") and (context / "Dockerfile").is_file()


def variables_of(model, prefix="THREADCREW_"):
    for name, field in model.model_fields.items():
        if hasattr(kind := bare(field.annotation), "model_fields"):
            yield from variables_of(kind, f"{prefix}{name.upper()}__")
        else:
            yield f"{prefix}{name.upper()}"


@pytest.mark.parametrize("name", ["web", "worker"])
def test_a_service_gets_only_real_settings_and_no_limit_in_dotenv_is_ignored(name):
    known = {*variables_of(Settings), *PLATFORM_VARIABLES}
    limits = {each for each in known if re.match("THREADCREW_(LIMITS|CEILINGS)__", each)}
    assert set() < limits <= SERVICES[name]["environment"].keys() <= known


def test_the_example_and_the_compose_file_agree():
    offered = set(re.findall(r"(?m)^(\w+)=", EXAMPLE_UNCOMMENTED))
    interpolated = set(re.findall(r"\$\{(\w+)", COMPOSE)) - {"COMPOSE_PROJECT_NAME"}
    passed_through = set(re.findall(r"(?m)^ +([A-Z]\w+):$", COMPOSE))
    assert interpolated <= offered <= interpolated | passed_through


def test_the_example_loads_as_settings():
    Path(".env").write_text(EXAMPLE)
    settings = Settings()
    assert (settings.model, settings.admin_token) == ("anthropic/claude-sonnet-5-5", None)


def test_so_do_the_lines_that_it_comments_out():
    Path(".env").write_text(EXAMPLE_UNCOMMENTED)
    Path("teams").mkdir()
    settings = Settings()
    assert (settings.log_format, settings.demo_hosts) == ("json", ("crew.example",))
