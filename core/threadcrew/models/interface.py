"""What the runner needs from a language model."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Protocol

from pydantic import Field

from threadcrew.errors import ThreadcrewError
from threadcrew.models.profile import Profile
from threadcrew.values import INTERNAL, Value, WholeText, whole_characters

ReasoningEffort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]


class ToolSpec(Value):
    name: str
    description: str
    parameters: dict[str, Any]


class ToolCall(Value):
    id: WholeText
    name: WholeText
    arguments: WholeText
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


class Thought(Value):
    """A reply's reasoning as its provider wants it back. Only `models.thoughts` can read it."""

    key: str
    data: str = Field(repr=False)


class ModelRequest(Value):
    messages: tuple[PromptMessage, ...]
    model: str | None = None
    """None stands for the operator's configured model."""
    temperature: float | None = None
    max_tokens: int | None = None
    tools: tuple[ToolSpec, ...] = ()
    output_schema: dict[str, Any] | None = None
    reasoning_effort: ReasoningEffort | None = None
    thoughts: Annotated[tuple[Thought, ...], INTERNAL] = Field(default=(), exclude=True)
    """Those of the replies among `messages`, whichever models made them."""
    will_be_extended: Annotated[bool, INTERNAL] = False
    """Another request is likely to begin with this one, so it is worth caching."""


class Usage(Value):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    usd: float | None = None
    """None where the price is not known."""
    cached_tokens: int = 0
    """Those of the prompt that were read from the provider's cache."""

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    @property
    def unpriced_tokens(self) -> int:
        return self.tokens if self.usd is None else 0


class Completion(Value):
    text: WholeText
    reasoning: WholeText = ""
    tool_calls: tuple[ToolCall, ...] = ()
    truncated: bool = False
    """The reply was cut at the token limit."""
    model: WholeText = ""
    usage: Usage = Usage()
    thought: Annotated[Thought | None, INTERNAL] = None
    lost_a_call: Annotated[bool, INTERNAL] = False
    """It was cut in the middle of a call, which is left out."""


class ModelError(ThreadcrewError):
    """The model gave no whole reply. The message holds no secret and says what to do."""

    def __str__(self) -> str:
        return whole_characters(super().__str__())


class PromptTooLong(ModelError):
    """The provider refused the prompt for its length, so a shorter one may succeed."""


class Model(Protocol):
    async def prepare(self, model: str | None) -> Profile | int:
        """Do any slow set-up for this model, once. A number stands for its window alone."""

    async def complete(self, request: ModelRequest, on_text: Callable[[str], None]) -> Completion:
        """Stream one reply. `on_text` gets the whole text so far, which a retry starts afresh."""

    async def close(self) -> None: ...
