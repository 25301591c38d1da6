"""Where code runs. docs/sandbox.md lists these."""

from typing import Literal

from pydantic import BaseModel


class SandboxSettings(BaseModel):
    sandbox: Literal["auto", "docker", "bubblewrap"] = "auto"
    sandbox_image: str | None = None
    sandbox_base_image: str = "python:3.12-slim-bookworm"
