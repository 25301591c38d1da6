"""What agents may call."""

from typing import Self

from pydantic import BaseModel, Field, SecretStr, model_validator

from threadcrew.settings.types import Amount, Names
from threadcrew.values import Value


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


class ToolSettings(BaseModel):
    tools: Names = ()
    """Python tools, each as `module:function`."""
    mcp_servers: dict[str, McpServer] = {}
