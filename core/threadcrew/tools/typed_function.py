"""A Python function seen through its type annotations: JSON in, text out."""

import inspect
import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PydanticUserError,
    TypeAdapter,
    ValidationError,
    create_model,
)

from threadcrew.errors import InvalidInput, SetupError
from threadcrew.schemas import WithoutFieldTitles
from threadcrew.threads import in_daemon_thread
from threadcrew.tools.arguments import Arguments, wrong_arguments


class TypedFunction:
    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self._function = function
        try:
            signature = inspect.signature(function, eval_str=True)
            self._model = _arguments_model(name, signature)
            self.schema = self._model.model_json_schema(schema_generator=WithoutFieldTitles)
            returns = signature.return_annotation
            self._returns = TypeAdapter[Any](Any if returns is signature.empty else returns)
        except (PydanticUserError, NameError, TypeError, ValueError) as error:
            raise SetupError(
                f"{name} cannot be a tool: {str(error).splitlines()[0]} Give it named parameters "
                "and a result whose types can be written as JSON."
            ) from error
        del self.schema["title"]
        self._names = list(signature.parameters)

    def check(self, arguments: Arguments) -> Arguments:
        """The arguments converted and with their defaults, so that an approval shows those too."""
        values = self._parse(arguments)
        with suppress(ValueError, InvalidInput):
            explicit = values.model_dump(mode="json", by_alias=True, warnings=False)
            if dict(self._parse(explicit)) == dict(values):
                return explicit
        return arguments  # Writing them out again would have changed their meaning.

    async def call(self, arguments: Arguments) -> object:
        values = (value for _, value in self._parse(arguments))
        call = partial(self._function, **dict(zip(self._names, values, strict=True)))
        result = call() if inspect.iscoroutinefunction(call) else await in_daemon_thread(call)
        return await result if inspect.isawaitable(result) else result

    def render(self, value: object) -> str:
        try:
            value = self._returns.validate_python(value)
        except ValidationError as error:
            problem = error.errors()[0]["msg"]
            raise TypeError(f"The result does not match the return type. {problem}.") from None
        return value if isinstance(value, str) else self._returns.dump_json(value).decode()

    def _parse(self, arguments: Arguments) -> BaseModel:
        if unknown := [name for name in arguments if name not in self._names]:
            problem = f"No such argument. It takes: {', '.join(self._names) or 'none'}"
            raise wrong_arguments(([name], problem) for name in unknown)
        try:
            return self._model.model_validate_json(json.dumps(arguments))
        except ValidationError as error:
            raise wrong_arguments((each["loc"], each["msg"]) for each in error.errors()) from None


def _arguments_model(name: str, signature: inspect.Signature) -> type[BaseModel]:
    fields: dict[str, Any] = {}
    for index, parameter in enumerate(signature.parameters.values()):
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"{parameter.name!r} cannot be passed by name.")
        if parameter.annotation is parameter.empty:
            raise TypeError(f"{parameter.name!r} has no type.")
        # An alias lets a parameter be called `json` or `schema`, which BaseModel has taken.
        annotation = Annotated[parameter.annotation, Field(alias=parameter.name)]  # type: ignore[name-defined]
        default = ... if parameter.default is parameter.empty else parameter.default
        fields[f"argument_{index}"] = (annotation, default)
    return create_model(name, __config__=ConfigDict(extra="forbid", allow_inf_nan=False), **fields)
