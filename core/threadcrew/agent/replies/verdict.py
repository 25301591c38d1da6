"""Whether a critic approves. Where its words leave doubt, it does not."""

import re

from threadcrew.agent.replies.signals import own_words, read_json

_VERDICT_WORD = re.compile(r"(?i)approv|reject|change|revision|lgtm")
_NO_OBJECTION = re.compile(
    r"(?i)(\b(no|not|nothing|without|none)|n't) (\w+ ){0,3}?(changes?|revisions?)"
    r"( (are|is))?( (needed|requested|required))?|\bchanges (needed|requested|required)\W+none"
    r"|\bno reason (not to approve|to reject)"
)
_REJECTS = re.compile(
    r"(?i)(\b(not|never|cannot|unable to)|n't) (\w+ ){0,2}approv(e|ed|ing)\b|\b(dis|un)approved?\b"
    r"|(?-i:\bREJECT(ED)?\b)|(^|: |\bi )\W{0,9}reject(ed)?( (it|this))?\W*$"
    r"|\bapproved\W+(no|false)\W*$"
    r"|\b(needs|requires|request(ing)?) (changes|revisions?)\b"
    r"|\b(changes|revisions?) (are )?(requested|needed|required)\b"
)
_APPROVES = re.compile(
    r"(?i)(^|[:,;\u2014\u2013-]|\b(so|therefore|verdict|good|(it|this|code|work) is|it's) )\W{0,9}"
    r"((?-i:APPROVED?)\b|(approved?|lgtm)(\W*$|[,;\u2014-] | [\u2014(-]| with | as is))"
    r"|\b(i|happy to) approve\b"
)
_CONDITION = re.compile(
    r"(?i)\b(if|once|when|after|unless|until|provided|pending|assuming|subject to|as long as"
    r"|conditional(ly)?|on condition|would|will be|before|except)\b|\?|\b(but|must) (\w+ )?fix|^fix"
)


def read_verdict(text: str) -> bool:
    """The last line that gives a verdict decides. With none, it is not an approval."""
    answer = read_json(text)
    if isinstance(answer, dict):
        verdict = answer.get("verdict", answer.get("approved"))
        return verdict is True or str(verdict).casefold() in ("approve", "approved")
    for line in filter(_VERDICT_WORD.search, reversed(own_words(text).split("\n"))):
        plain = " ".join(re.sub(r"[*_`]", " ", line).replace("\u2019", "'").split())
        sentences = re.split(r"(?<=[.!?]) |\u3002", plain)
        if re.fullmatch(r"\W*((Final )?[Vv]erdict\W+)?APPROVED[^\w?]*", sentences[-1]):
            return True
        if any(_REJECTS.search(_NO_OBJECTION.sub("", it)) for it in sentences):
            return False
        if approvals := [it for it in sentences if _APPROVES.search(it)]:
            return not _CONDITION.search(approvals[-1])
    return False
