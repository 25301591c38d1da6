"""The operator's settings, from the environment, `.env` and `threadcrew.toml`."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import platformdirs
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveInt,
    PrivateAttr,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource

from threadcrew.errors import SetupError
from threadcrew.settings import sources
from threadcrew.settings.layers import PLATFORM_VARIABLES, Layers
from threadcrew.typed_text import tidy
from threadcrew.values import Value

TOML_FILE = Path("threadcrew.toml")


def _split_at_commas(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return [name for part in value.split(",") if (name := tidy(part))]


def _expand_home(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError("it starts with ~ but names no user. Write ~/ or a full path.") from None


Names = Annotated[tuple[str, ...], BeforeValidator(_split_at_commas)]
Folder = Annotated[Path, AfterValidator(_expand_home)]
Amount = Annotated[float, Field(gt=0, allow_inf_nan=False)]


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


class Allowance(Value):
    """What a person, or a group of people between them, may use. These are a person's defaults."""

    messages_per_minute: PositiveInt = 120
    tokens_per_day: PositiveInt = 10_000_000
    usd_per_day: Amount = 50


class ChannelAllowance(Allowance):
    messages_per_minute: PositiveInt = 1200
    tokens_per_day: PositiveInt = 50_000_000
    usd_per_day: Amount = 200


class OverallAllowance(Allowance):
    messages_per_minute: PositiveInt = 6000
    tokens_per_day: PositiveInt = 200_000_000
    usd_per_day: Amount = 500


class Limits(Value):
    """Fair use, counted across all processes."""

    runs: PositiveInt = 200
    sandboxes: PositiveInt = 16
    person: Allowance = Allowance()
    channel: ChannelAllowance = ChannelAllowance()
    """Each chat channel, and each site with the widget."""
    overall: OverallAllowance = OverallAllowance()


class McpServer(Value):
    """A command that speaks MCP on stdio, or the address of a streamable HTTP server."""

    command: str | None = None
    args: tuple[str, ...] = ()
    env: dict[str, SecretStr] = Field(default_factory=dict)
    url: SecretStr | None = None
    headers: dict[str, SecretStr] = Field(default_factory=dict)
    safe: bool | tuple[str, ...] = False
    """Which of its tools run without approval: all, none or those named."""
    timeout: Amount = 60

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        uses_stdio, uses_http = self.command or self.args or self.env, self.url or self.headers
        if (uses_stdio and uses_http) or not (self.command or self.url):
            raise ValueError("give either command (with args and env) or url (with headers).")
        return self


class Settings(BaseSettings):
    """Keyword arguments win over the environment, that over `.env`, and that over the TOML file.

    Raises SetupError with every mistake and where it was typed.
    """

    model: str | None = None
    model_api_base: str | None = None
    model_api_key: SecretStr | None = None
    model_timeout: Amount = 120
    model_retries: int = Field(default=3, ge=0, le=10)
    model_context_window: PositiveInt | None = None

    data_dir: Folder = Field(default_factory=lambda: platformdirs.user_data_path("threadcrew"))
    cache_dir: Folder = Field(default_factory=lambda: platformdirs.user_cache_path("threadcrew"))
    redis_url: SecretStr | None = None
    redis_prefix: str = "threadcrew"
    retention_days: Amount | None = None
    drain_seconds: float = Field(default=30, ge=0, allow_inf_nan=False)

    sandbox: Literal["auto", "docker", "bubblewrap"] = "auto"
    sandbox_image: str | None = None
    sandbox_base_image: str = "python:3.12-slim-bookworm"

    teams_dir: Folder | None = None
    default_team: str = "coder"
    predicates: Names = ()
    """Python functions that a team's `until` may name, each as `module:function`."""
    ceilings: Ceilings = Ceilings()
    limits: Limits = Limits()

    tools: Names = ()
    """Python tools, each as `module:function`."""
    mcp_servers: dict[str, McpServer] = {}

    admin_token: SecretStr | None = None
    allowed_hosts: Names = ()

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
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        """The stock sources forget where a value came from, so `__init__` passes them all in."""
        return (init_settings,)


def _layers(dotenv: list[sources.Entry], given: dict[str, Any]) -> Layers:
    layers = Layers(Settings)
    layers.add(sources.toml_entries(TOML_FILE))
    for variables in (dotenv, sources.environment_variables()):
        ours = [each for each in variables if sources.is_ours(each, Settings.model_fields)]
        layers.add(ours, only_warn_of_names=variables is not dotenv)
        # These may be meant for another program, so they never stop this one.
        shared = [each for each in variables if each.variable in PLATFORM_VARIABLES]
        layers.add(shared, only_warn_of_names=True)
    layers.add(sources.arguments(given))
    return layers
