"""Writing a JSON Schema, and checking a value against one."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from threadcrew.text import clip


class WithoutFieldTitles(GenerateJsonSchema):
    """A title that repeats its field's name says nothing, and costs a model tokens."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def misfit(value: Any, schema: dict[str, Any]) -> str | None:
    """How the value fails the schema, in a sentence, or None if it fits."""
    from jsonschema import Draft202012Validator  # These are slow to import.
    from jsonschema.exceptions import best_match
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    # An empty registry, so that a `$ref` can never make this fetch an address.
    validator = Draft202012Validator(schema, registry=Registry())
    try:
        error = best_match(validator.iter_errors(value))
    except Unresolvable as unresolvable:
        return f"the schema refers to {unresolvable.ref}, which is not part of it."
    except RecursionError:
        return "it is nested too deeply."
    return error and f"at {error.json_path}, {clip(error.message, 500)}."
