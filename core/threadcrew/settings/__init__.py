"""The operator's settings, from the environment, `.env` and `threadcrew.toml`."""

from pathlib import Path
from typing import Any, Literal

import platformdirs
from pydantic import Field, PositiveInt, PrivateAttr, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings

from threadcrew.errors import SetupError
from threadcrew.settings import sources
from threadcrew.settings.channels import ChannelSettings
from threadcrew.settings.databases import DatabaseSettings
from threadcrew.settings.discord import DiscordSettings
from threadcrew.settings.file_store import FileStore
from threadcrew.settings.layers import Layers
from threadcrew.settings.repositories import RepositorySettings
from threadcrew.settings.sandbox import SandboxSettings
from threadcrew.settings.schedules import ScheduleSettings
from threadcrew.settings.sign_in import SignInSettings
from threadcrew.settings.slack import SlackSettings
from threadcrew.settings.tools import ToolSettings
from threadcrew.settings.types import Amount, ClockZone, Folder, Names
from threadcrew.settings.web import WebSettings
from threadcrew.settings.webhooks import WebhookSettings
from threadcrew.typed_text import tidy
from threadcrew.values import Value

TOML_FILE = Path("threadcrew.toml")
PLATFORM_VARIABLES = ("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET", "DISCORD_TOKEN")


class Ceilings(Value):
    """What no team may exceed. Lowering one also binds the runs that are under way."""

    max_rounds: PositiveInt = 200
    max_iterations: PositiveInt = 50
    timeout: Amount = 7200
    tokens: PositiveInt = 5_000_000
    usd: Amount = 50
    sandbox_timeout: Amount = 1800
    sandbox_memory_mb: PositiveInt = 8192
    always_ask: bool = False


class PersonQuota(Value):
    """What a person, or a group of people between them, may use. These are a person's defaults."""

    messages_per_minute: PositiveInt = 120
    tokens_per_day: PositiveInt = 10_000_000
    usd_per_day: Amount = 50


class ChannelQuota(PersonQuota):
    messages_per_minute: PositiveInt = 1200
    tokens_per_day: PositiveInt = 50_000_000
    usd_per_day: Amount = 200


class OverallQuota(PersonQuota):
    messages_per_minute: PositiveInt = 6000
    tokens_per_day: PositiveInt = 200_000_000
    usd_per_day: Amount = 500


class Limits(Value):
    """Fair use, counted across all processes."""

    runs: PositiveInt = 200
    sandboxes: PositiveInt = 16
    person: PersonQuota = PersonQuota()
    channel: ChannelQuota = ChannelQuota()
    """Each chat channel, and each site with the widget."""
    overall: OverallQuota = OverallQuota()


class Settings(
    SandboxSettings,
    ToolSettings,
    DatabaseSettings,
    RepositorySettings,
    ScheduleSettings,
    WebSettings,
    SignInSettings,
    WebhookSettings,
    ChannelSettings,
    SlackSettings,
    DiscordSettings,
    BaseSettings,
):
    """Keyword arguments win over the environment, that over `.env`, and that over the TOML file.

    Raises SetupError with every mistake and where it was typed.
    """

    model: str | None = None
    model_api_base: str | None = None
    model_api_key: SecretStr | None = None
    model_timeout: Amount = 120
    model_retries: int = Field(default=3, ge=0, le=10)
    model_context_window: PositiveInt | None = None
    model_calls_tools: bool | None = None
    model_sees_images: bool | None = None
    model_force_litellm: bool = False

    data_dir: Folder = Field(default_factory=lambda: platformdirs.user_data_path("threadcrew"))
    cache_dir: Folder = Field(default_factory=lambda: platformdirs.user_cache_path("threadcrew"))
    redis_url: SecretStr | None = None
    redis_prefix: str = "threadcrew"
    file_store: FileStore | None = None
    retention_days: Amount | None = None
    drain_seconds: float = Field(default=30, ge=0, allow_inf_nan=False)

    teams_dir: Folder | None = None
    skills_dir: Folder | None = None
    unattended_notes: bool = False
    """Offers `remember` also where no person may be there to read its card."""
    default_team: str = "coder"
    timezone: ClockZone = "UTC"
    """For a person whose own is not known."""
    predicates: Names = ()
    """Python functions that a team's `until` may name, each as `module:function`."""
    ceilings: Ceilings = Ceilings()
    limits: Limits = Limits()

    log_format: Literal["text", "json"] = "text"
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    metrics_host: str = "127.0.0.1"
    metrics_port: int | None = Field(default=None, ge=1, le=65535)

    _dotenv: dict[str, SecretStr] = PrivateAttr(default_factory=dict)

    def __init__(self, *, _env_file: str | Path | None = ".env", **given: Any) -> None:
        dotenv = sources.dotenv_variables(Path(_env_file)) if _env_file else []
        layers = _layers(dotenv, given)
        try:
            super().__init__(**layers.values)
        except ValidationError as invalid:
            layers.report(invalid)
        if layers.problems:  # Raised out here, as pydantic's error holds the secrets' values.
            raise SetupError("\n".join(layers.problems))
        self._dotenv = {
            entry.variable.upper(): SecretStr(tidy(entry.value))
            for entry in dotenv
            if entry.variable
        }

    def from_dotenv(self, variable: str) -> str | None:
        """Another program's variable in `.env`. None is exported, so no child process gets one."""
        secret = self._dotenv.get(variable)
        return secret.get_secret_value() if secret else None

    @field_validator("sandbox", "log_format", "log_level", mode="before")
    @classmethod
    def _in_lower_case(cls, value: Any) -> Any:
        return value.lower() if isinstance(value, str) else value

    @classmethod
    def settings_customise_sources(cls, *_: Any, **stock: Any) -> tuple[Any, ...]:
        """The stock sources forget where a value came from, so `__init__` passes them all in."""
        return (stock["init_settings"],)


def _layers(dotenv: list[sources.Entry], given: dict[str, Any]) -> Layers:
    layers = Layers(Settings)
    layers.add(sources.toml_entries(TOML_FILE))
    for variables in (dotenv, sources.environment_variables()):
        ours = [each for each in variables if sources.is_ours(each, Settings.model_fields)]
        layers.add(each for each in variables if each.variable in PLATFORM_VARIABLES)
        layers.add(ours, only_warn_of_names=variables is not dotenv)
    layers.add(sources.arguments(given))
    return layers
