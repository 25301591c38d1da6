"""What agents may call."""

import re
from typing import Self

from pydantic import BaseModel, Field, SecretStr, field_validator, model_validator

from threadcrew.settings.types import Amount, Folder, Names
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


class Knowledge(Value):
    """A folder of Markdown and HTML pages that agents can search."""

    folder: Folder
    url: str | None = None
    """Where the folder is published. `{page}` stands for a file's path without its suffix."""
    contact: str | None = None
    """Where to send someone whose question the pages do not answer."""

    @field_validator("url", "contact")
    @classmethod
    def _is_a_link(cls, link: str | None) -> str | None:
        if link and not re.fullmatch(r"(https?://|mailto:)[^\s()]+", link):
            raise ValueError("write a whole link, from https:// or mailto: on, with no spaces.")
        return link


class ToolSettings(BaseModel):
    tools: Names = ()
    """Python tools, each as `module:function`."""
    mcp_servers: dict[str, McpServer] = {}
    knowledge: dict[str, Knowledge] = {}
