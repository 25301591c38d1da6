"""One agent's definition."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

from pydantic import AfterValidator, Field, PositiveInt, StringConstraints, model_validator

from threadcrew.models.interface import ReasoningEffort
from threadcrew.values import Value

AgentType = Literal[
    "CodeGenAgent",
    "CodeRepairAgent",
    "TestGenAgent",
    "DocGenAgent",
    "ConversationAgent",
    "CriticAgent",
    "SupervisorAgent",
    "UserProxyAgent",
]
TYPE_ALIASES: dict[str, AgentType] = {
    "CodeWriter": "CodeGenAgent",
    "CodeRepair": "CodeRepairAgent",
    "AssistantAgent": "ConversationAgent",
    "Reviewer": "CriticAgent",
    "UserProxy": "UserProxyAgent",
}
TYPE_NAMES: tuple[str, ...] = (*get_args(AgentType), *TYPE_ALIASES)

Name = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=64, pattern=r"^[^\x00-\x1f<>@:]+$")
]


def _valid_schema(schema: dict[str, Any]) -> dict[str, Any]:
    import jsonschema  # It is slow to import, and most teams have no schema.

    try:
        jsonschema.Draft202012Validator.check_schema(schema)
    except jsonschema.SchemaError as error:
        raise ValueError(f"This is not a valid JSON Schema: {error.message}.") from None
    return schema


JsonSchema = Annotated[dict[str, Any], AfterValidator(_valid_schema)]


class Agent(Value):
    """A model with a role. In a list of participants, a type's name alone stands for one."""

    name: Name
    type: AgentType = "ConversationAgent"
    description: str | None = Field(
        default=None, max_length=500, description="What it is good at, for whoever picks speakers."
    )
    system_message: str | None = Field(default=None, max_length=100_000)
    reference: str | None = Field(
        default=None, max_length=200_000, description="Text that it may draw facts from."
    )
    model: str | None = None
    fallback_models: tuple[str, ...] = Field(default=(), max_length=5)
    temperature: float | None = Field(default=None, ge=0, le=2)
    max_tokens: PositiveInt | None = Field(default=None, description="The limit for one reply.")
    reasoning_effort: ReasoningEffort | None = Field(
        default=None, description="How hard its model thinks. Unset, the provider decides."
    )
    output_schema: JsonSchema | None = None
    tools: tuple[str, ...] = ()
    run_code: bool | None = Field(
        default=None, description="Whether its code is offered for running. Its type's default."
    )
    asks_questions: bool = Field(
        default=True, description="Whether it may ask the person something and wait."
    )

    if TYPE_CHECKING:  # It takes lists and aliases, as a team file does.

        def __init__(self, *, name: str = ..., type: str = ..., **keys: Any) -> None: ...

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, data: Any) -> Any:
        if isinstance(data, str):
            data = {"type": data}
        if isinstance(data, dict) and isinstance(given := data.get("type"), str):
            return {"name": given, **data, "type": TYPE_ALIASES.get(given, given)}
        return data

    @property
    def writes_code(self) -> bool:
        if self.run_code is not None:
            return self.run_code
        return self.type in ("CodeGenAgent", "CodeRepairAgent", "TestGenAgent", "DocGenAgent")

    @property
    def is_critic(self) -> bool:
        return self.type == "CriticAgent"
