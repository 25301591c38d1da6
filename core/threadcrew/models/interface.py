"""What the runner needs from a language model."""

from collections.abc import Callable
from typing import Any, Literal, Protocol

from pydantic import Field

from threadcrew.errors import ThreadcrewError
from threadcrew.models.profile import Profile
from threadcrew.values import Value


class ToolSpec(Value):
    name: str
    description: str
    parameters: dict[str, Any]


class ToolCall(Value):
    id: str
    name: str
    arguments: str
    """JSON as the model wrote it, which may be malformed."""


class Image(Value):
    sha256: str
    """Of a file in the conversation."""
    data_url: str = Field(default="", exclude=True, repr=False)
    """Filled in for the call, and never stored."""


class PromptMessage(Value):
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    images: tuple[Image, ...] = ()


class ModelRequest(Value):
    messages: tuple[PromptMessage, ...]
    model: str | None = None
    """None stands for the operator's configured model."""
    temperature: float | None = None
    max_tokens: int | None = None
    tools: tuple[ToolSpec, ...] = ()
    output_schema: dict[str, Any] | None = None


class Usage(Value):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    usd: float | None = None
    """None where the price is not known."""

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens


class Completion(Value):
    text: str
    reasoning: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    truncated: bool = False
    """The reply was cut at the token limit."""
    model: str = ""
    usage: Usage = Usage()


class ModelError(ThreadcrewError):
    """The model gave no whole reply. The message holds no secret and says what to do."""


class PromptTooLong(ModelError):
    """The provider refused the prompt for its length, so a shorter one may succeed."""


class Model(Protocol):
    async def prepare(self, model: str | None) -> Profile | int:
        """Do any slow set-up for this model, once. A number stands for its window alone."""

    async def complete(self, request: ModelRequest, on_text: Callable[[str], None]) -> Completion:
        """Stream one reply. `on_text` gets the whole text so far, which a retry starts afresh."""

    async def close(self) -> None: ...
