"""The lines of docs/public-surface.txt, and which changes to them break a program."""

import re
from dataclasses import dataclass

HEADER = """\
# All that is public in Threadcrew. compatibility.md says how to read it, and how to add to it.
# NAME [needs | takes | gives TYPE] [= DEFAULT]
"""
_LINE = re.compile(r"(.+?)(?: (needs|takes|gives) (.+?))?(?: = (.+))?")
_LAST_PART = re.compile(r"(\(.*\)|[ .][^ .]+|\[\])$")


@dataclass(frozen=True)
class Promise:
    name: str
    verb: str = ""
    """A caller must supply what it `needs`, may supply what it `takes`, reads what it `gives`."""
    types: tuple[str, ...] = ()
    default: str = ""

    def __str__(self):
        default = self.default and f"= {self.default}"
        return " ".join(filter(None, (self.name, self.verb, " | ".join(self.types), default)))

    def is_kept_by(self, now):
        verbs = ("needs", "takes") if self.verb == "needs" else (self.verb,)
        if now.verb not in verbs or not set(self.types) <= set(now.types):
            return False
        # An answer may gain a listed value, such as a new outcome, but not a new type.
        gained = [it for it in set(now.types) - set(self.types) if not it.startswith("'")]
        return not (self.verb == "gives" and gained) and self.default in ("", now.default)


def render(surface):
    sections = (
        f"\n[{title}]\n" + "".join(f"{it}\n" for it in its) for title, its in surface.items()
    )
    return HEADER + "".join(sections)


def parse(text):
    surface = {}
    for line in text.splitlines():
        if line.startswith("["):
            section = surface[line[1:-1]] = []
        elif line and not line.startswith("#"):
            name, verb, types, default = _LINE.fullmatch(line).groups("")
            section.append(Promise(name, verb, tuple(types.split(" | ") if types else ()), default))
    return surface


def broken(recorded, current):
    """One sentence for each change that a program written against `recorded` could notice."""
    problems = []
    for title, promises in recorded.items():
        before = {it.name: it for it in promises}
        now = {it.name: it for it in current.get(title, ())}
        for name, promise in before.items():
            if name not in now:
                problems.append(f"[{title}] `{name}` is gone.")
            elif not promise.is_kept_by(now[name]):
                problems.append(f"[{title}] `{promise}` has become `{now[name]}`.")
        problems += [
            f"[{title}] `{name}` is new and required, so earlier callers lack it."
            for name, promise in now.items()
            if name not in before and promise.verb == "needs" and _parent(name) in before
        ]
    return problems


def _parent(name):
    return _LAST_PART.sub("", name).removesuffix("[]")
