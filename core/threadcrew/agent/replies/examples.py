"""Tells an example of how to use a program, or a repeat of it, from the next program."""

import re
from pathlib import PurePosixPath

from threadcrew.conversation.events import Proposal

_DEFINED = re.compile(r"(?m)^[ \t]*+(?:(?:async )?def|class|function|func|fn|const|let) (\w++)")


def is_an_example(new: Proposal, ran: Proposal) -> bool:
    """Whether it would be of no use once it had replaced the program that ran."""
    code, earlier = new.files[0].code, "\n".join(file.code for file in ran.files)
    if "".join(code.split()) in "".join(earlier.split()) or code.startswith(">>>"):
        return len(new.files) == 1 or set(new.files) <= set(ran.files)
    start = PurePosixPath(ran.files[0].path)
    stem, name = re.escape(start.stem), re.escape(start.name)
    if re.search(rf"\b(?:from|import) {stem}\b|\./{stem}\b|\b{name}\b", code):
        return not any(file.path == str(start) for file in new.files[1:])
    called = set(re.findall(r"(?<![\w.])(\w++)\(", code)) - set(_DEFINED.findall(code))
    return not called.isdisjoint(_DEFINED.findall(earlier))
