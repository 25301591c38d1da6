"""The operator's settings, from the environment, `.env` and `threadcrew.toml`."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, Self

import platformdirs
from pydantic import Field, ImportString, PositiveFloat, PositiveInt, SecretStr, model_validator
from pydantic_settings import (
    BaseSettings,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    TomlConfigSettingsSource,
)

from threadcrew.values import Value


class Ceilings(Value):
    """What no team may exceed. Lowering one also binds the runs that are under way."""

    max_rounds: PositiveInt = 200
    max_iterations: PositiveInt = 50
    timeout: PositiveFloat = 7200
    tokens: PositiveInt = 5_000_000
    usd: PositiveFloat = 50
    sandbox_timeout: PositiveFloat = 1800
    sandbox_memory_mb: PositiveInt = 8192
    always_ask: bool = False


class McpServer(Value):
    """A command that speaks MCP on stdio, or the address of a streamable HTTP server."""

    command: str | None = None
    args: tuple[str, ...] = ()
    env: dict[str, SecretStr] = Field(default_factory=dict)
    url: SecretStr | None = None
    headers: dict[str, SecretStr] = Field(default_factory=dict)
    safe: bool | tuple[str, ...] = False
    """Which of its tools run without approval: all, none or those named."""
    timeout: PositiveFloat = 60

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        uses_stdio, uses_http = self.command or self.args or self.env, self.url or self.headers
        if (uses_stdio and uses_http) or not (self.command or self.url):
            raise ValueError("give either command (with args and env) or url (with headers)")
        return self


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="THREADCREW_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        env_file=".env",
        toml_file="threadcrew.toml",
        extra="ignore",
    )

    model: str | None = None
    model_api_base: str | None = None
    model_api_key: SecretStr | None = None
    model_timeout: PositiveFloat = 120
    model_retries: int = Field(default=3, ge=0, le=10)
    model_context_window: PositiveInt | None = None

    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("threadcrew"))
    cache_dir: Path = Field(default_factory=lambda: platformdirs.user_cache_path("threadcrew"))

    sandbox: Literal["auto", "docker", "bubblewrap"] = "auto"
    sandbox_image: str | None = None
    sandbox_base_image: str = "python:3.12-slim-bookworm"

    teams_dir: Path | None = None
    default_team: str = "coder"
    predicates: tuple[ImportString[Callable[..., bool]], ...] = ()
    ceilings: Ceilings = Ceilings()

    tools: tuple[str, ...] = ()
    """Python tools, each as `module:function`."""
    mcp_servers: dict[str, McpServer] = {}

    admin_token: SecretStr | None = None
    allowed_hosts: tuple[str, ...] = ()

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, dotenv_settings, TomlConfigSettingsSource(settings_cls)
