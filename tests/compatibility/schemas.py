"""Turns a JSON Schema into promises, one for each field at any depth."""

from collections import defaultdict

from tests.compatibility.promises import Promise

_COMBINATIONS = ("anyOf", "oneOf")


class Fields:
    """`named` maps the definitions that have a section of their own to what they are called."""

    def __init__(self, definitions, *, given, named=None):
        self._definitions, self._given, self._named = definitions, given, named or {}

    def of(self, name, schema, *, required=True):
        """The value itself, and all that is in it."""
        return self._value(name, [(schema, ())], required)

    def inside(self, prefix, schema):
        return self._members(prefix, [(schema, ())])

    def _value(self, name, schemas, required):
        options = [option for each in schemas for option in self._options(*each)]
        types = tuple(dict.fromkeys(type for schema, _ in options for type in self._types(schema)))
        verb = "gives" if self._given else "needs" if required else "takes"
        yield Promise(name, verb, types, _default(schemas) if verb == "takes" else "")
        yield from self._members(f"{name}.", options)
        items = [(it["items"], above) for it, above in options if it.get("items")]
        yield from self._members(f"{name}[].", [o for each in items for o in self._options(*each)])

    def _members(self, prefix, options):
        """A member that only some of the options require is optional."""
        members, objects = defaultdict(list), [it for it, _ in options if "properties" in it]
        for schema, above in options:
            for key, member in schema.get("properties", {}).items():
                if not member.get("x-internal"):
                    members[key].append((member, above))
            others = [
                schema.get("additionalProperties"),
                *schema.get("patternProperties", {}).values(),
            ]
            for other in others:
                if isinstance(other, dict):
                    members["*"].append((other, above))
        for key, schemas in members.items():
            required = bool(objects) and all(key in it.get("required", ()) for it in objects)
            yield from self._value(prefix + key, schemas, required)

    def _options(self, schema, above):
        """Each alternative, with the definitions that it lies in, so that recursion ends."""
        if reference := schema.get("$ref"):
            name = reference.rpartition("/")[2]
            if name in self._named or name in above:
                yield {"type": self._named.get(name, "object")}, above
            else:
                yield from self._options(self._definitions[name], (*above, name))
        elif "properties" not in schema and any(key in schema for key in _COMBINATIONS):
            for option in (each for key in _COMBINATIONS for each in schema.get(key, ())):
                yield from self._options(option, above)
        else:
            yield schema, above

    def _types(self, schema):
        if "const" in schema or "enum" in schema:
            return [repr(value) for value in schema.get("enum") or [schema["const"]]]
        if items := schema.get("items"):
            return [f"{it}[]" for each, _ in self._options(items, ()) for it in self._types(each)]
        type = schema.get("type", "any")
        return type if isinstance(type, list) else [type]


def _default(schemas):
    """Of a plain value. An object's default shows in those of its members."""
    defaults = [schema.get("default") for schema, _ in schemas]
    plain = (repr(it) for it in defaults if isinstance(it, str | int | float) and it != "")
    return " or ".join(dict.fromkeys(plain))
