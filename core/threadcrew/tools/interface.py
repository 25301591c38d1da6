"""What a tool is, and the decorator that makes one from a function."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, overload

from threadcrew.errors import InvalidInput, SetupError
from threadcrew.models.interface import ToolSpec
from threadcrew.models.tool_names import wire_name
from threadcrew.tools.arguments import Arguments, canonical_json, parse_arguments
from threadcrew.tools.bounds import MAX_DESCRIPTION_CHARACTERS, bounded_files, bounded_text
from threadcrew.tools.typed_function import TypedFunction

log = logging.getLogger(__name__)

DEFAULT_TIMEOUT = 60.0


@dataclass(frozen=True)
class ToolResult:
    text: str
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Put in the workspace, by relative path."""
    failed: bool = False


@dataclass(frozen=True, kw_only=True)
class Tool:
    spec: ToolSpec
    safe: bool
    """The operator lets it run without approval."""
    timeout: float
    check: Callable[[Arguments], Arguments] = field(repr=False)
    """Returns the arguments as they will be used, or raises InvalidInput."""
    run: Callable[[Arguments], Awaitable[ToolResult]] = field(repr=False)

    def validate(self, arguments: str) -> str:
        """The model's JSON in canonical form: what an approval shows, and what `call` takes."""
        try:
            return canonical_json(self.check(parse_arguments(arguments)))
        except InvalidInput as error:
            raise InvalidInput(f"{self.spec.name} was not called. {error}") from None

    async def call(self, arguments: str) -> ToolResult:
        """Run the tool once. Its own failure is a result, for the model to read."""
        result = await self._attempt(arguments)
        files, notes = bounded_files(result.files)
        return ToolResult(bounded_text("\n".join([result.text, *notes])), files, result.failed)

    async def _attempt(self, arguments: str) -> ToolResult:
        deadline = asyncio.timeout(self.timeout)
        try:
            async with deadline:
                return await self.run(parse_arguments(arguments))
        except (Exception, SystemExit) as error:
            if deadline.expired():
                problem = f"did not finish in {self.timeout:g} s, and may still have had an effect."
            else:
                log.debug("The tool %s failed.", self.spec.name, exc_info=True)
                problem = f"failed. {type(error).__name__}: {error}"
            return ToolResult(f"{self.spec.name} {problem}", failed=True)


@dataclass(frozen=True, kw_only=True)
class FunctionTool(Tool):
    """A tool that can still be called as the function it was made from."""

    function: Callable[..., Any]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)


@overload
def tool(
    function: Callable[..., Any],
    /,
    *,
    name: str | None = None,
    safe: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
) -> FunctionTool: ...
@overload
def tool(
    *, name: str | None = None, safe: bool = False, timeout: float = DEFAULT_TIMEOUT
) -> Callable[[Callable[..., Any]], FunctionTool]: ...
def tool(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    safe: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
) -> FunctionTool | Callable[[Callable[..., Any]], FunctionTool]:
    """Make a tool of a typed function. Each call needs a person's approval unless it is `safe`."""
    if function is None:
        return lambda function: tool(function, name=name, safe=safe, timeout=timeout)
    name = name or getattr(function, "__name__", "")
    if not name or wire_name(name) != name:
        raise SetupError(
            f"{name or function!r} cannot be a tool's name. Pass name=, with up to 64 ASCII "
            "letters, digits, _ and -, starting with a letter or _."
        )
    if not timeout > 0:
        raise SetupError(f"The timeout of the tool {name} must be a positive number of seconds.")
    typed = TypedFunction(name, function)

    async def run(arguments: Arguments) -> ToolResult:
        value = await typed.call(arguments)
        if isinstance(value, ToolResult):
            return _checked(value)
        return ToolResult(typed.render(value))

    description = (inspect.getdoc(function) or name)[:MAX_DESCRIPTION_CHARACTERS]
    spec = ToolSpec(name=name, description=description, parameters=typed.schema)
    return FunctionTool(
        spec=spec, safe=safe, timeout=timeout, check=typed.check, run=run, function=function
    )


def _checked(result: ToolResult) -> ToolResult:
    files_are_typed = all(
        isinstance(path, str) and isinstance(content, bytes)
        for path, content in result.files.items()
    )
    if not (isinstance(result.text, str) and files_are_typed):
        raise TypeError("A ToolResult's text must be a str, and its files map str to bytes.")
    return result
