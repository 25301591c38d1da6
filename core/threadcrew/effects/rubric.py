"""Checks a draft against a rubric: first the rules that code decides, then the critic's."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from threadcrew.agent.prompts.data import as_data
from threadcrew.agent.prompts.history import told
from threadcrew.agent.replies.signals import read_json
from threadcrew.conversation.events import CheckFinished, Event, Message
from threadcrew.effects.asking import Call, room_for
from threadcrew.effects.context import Context, Effect, Plan
from threadcrew.effects.lengths import length_asked_for
from threadcrew.models.interface import PromptMessage
from threadcrew.teams.agents import Agent
from threadcrew.teams.checks import Rubric, RubricCheck
from threadcrew.text import clip

_QUOTED_WORDS = 8
_JUDGEMENT = {
    "type": "object",
    "properties": {
        "passes": {"type": "boolean"},
        "quote": {"type": "string"},
        "fix": {"type": "string"},
    },
    "required": ["passes", "quote", "fix"],
    "additionalProperties": False,
}


@dataclass(frozen=True)
class Breach:
    rule: str
    quote: str
    fix: str

    def __str__(self) -> str:
        quoted = f' Found: "{self.quote}".' if self.quote else ""
        return f"Rule: {self.rule.rstrip('.')}.{quoted} Fix: {self.fix}"


def breaches(rubric: Rubric, text: str) -> Iterator[Breach]:
    words = [word for word in text.split() if any(map(str.isalnum, word))]
    ending = " ".join(words[-_QUOTED_WORDS:])
    if rubric.max_words and len(words) > rubric.max_words:
        excess = " ".join(words[rubric.max_words :][:_QUOTED_WORDS])
        fix = f"it has {len(words)}, so cut at least {len(words) - rubric.max_words}."
        yield Breach(f"at most {rubric.max_words} words", excess, fix)
    if rubric.min_words and len(words) < rubric.min_words:
        fix = f"it has {len(words)}, so add at least {rubric.min_words - len(words)}."
        yield Breach(f"at least {rubric.min_words} words", ending, fix)
    for phrase in rubric.banned_phrases:
        if found := _find(phrase, text):
            yield Breach(f"never write {phrase!r}", found, "remove it, or be specific instead.")
    for word in rubric.required_words:
        if not _find(word, text):
            yield Breach(f"include {word!r}", "", f"work {word!r} into the text.")
    if rubric.ends_with_question and not re.search(r"[?\uff1f\u061f][\W_]{0,9}\Z", text.rstrip()):
        yield Breach("end with a question", ending, "make the last sentence a question.")


def _as_asked(rubric: Rubric, said: Sequence[Message]) -> Rubric:
    for message in reversed(said if rubric.length_on_request else ()):
        if length := length_asked_for(message.text.replace(message.draft or "", "")):
            least, most = length
            return rubric.model_copy(update={"min_words": least, "max_words": most})
    return rubric


def _find(phrase: str, text: str) -> str | None:
    """The phrase as the text has it, in any case, spacing or style of apostrophe."""
    pattern = r"\s+".join(re.sub("['\u2019]", "['\u2019]", re.escape(w)) for w in phrase.split())
    match = re.search(rf"(?<![A-Za-z0-9]){pattern}(?![A-Za-z0-9])", text, re.IGNORECASE)
    return match and match[0]


async def check_draft(context: Context, check: RubricCheck) -> Plan:
    run = context.run
    assert run.draft
    text, rules = run.draft.text, check.rubric.judged

    def finished(found: Sequence[Breach]) -> CheckFinished:
        return CheckFinished(
            name=check.label,
            passed=not found,
            supplied_by=check.supplied_by,
            subject="text",
            detail="\n".join(map(str, found)),
        )

    said = [it for it in context.state.evidence if isinstance(it, Message)]
    decided = list(breaches(_as_asked(check.rubric, said), text))
    if not rules:
        return [finished(decided)]

    judges = (frame.team.judge for frame in run.frames if check in frame.team.checks)
    judge = next(judges, None) or Agent(name="Critic", type="CriticAgent")
    room = await room_for(context, judge)
    keys = [f"rule_{number}" for number in range(1, len(rules) + 1)]
    system = [
        judge.system_message or "You are a strict, fair editor.",
        "Judge the draft by each rule. Reply with JSON only, holding for each rule: "
        '{"passes": true or false, "quote": the words that break it, "fix": how to mend them}.',
        *(f"{key}: {rule}" for key, rule in zip(keys, rules, strict=True)),
        as_data("reference", judge.reference, room.prompt // 2) if judge.reference else "",
    ]
    # The person's facts may be in any message of theirs, or in a file.
    task = "\n\n".join(it for m in said for it in (m.text, *(f.preview for f in m.files)) if it)
    shown = f"The task: {clip(task, room.prompt // 2)}\n{as_data('draft', text, room.prompt)}"
    schema = {**_JUDGEMENT, "properties": dict.fromkeys(keys, _JUDGEMENT), "required": keys}
    messages = (PromptMessage(role="system", content="\n".join(system).strip()), told(shown))
    call = Call(context, judge, "judge", messages, room.reply, judge.temperature, (), schema)

    async def perform() -> Sequence[Event]:
        _, turn = await call.make()
        if turn.error:
            fix = f"nothing was judged. {turn.error}"
            return [turn, finished([*decided, *(Breach(rule, "", fix) for rule in rules)])]
        answer = read_json(turn.reply)
        judgements = [answer.get(key) if isinstance(answer, dict) else None for key in keys]
        judged = filter(None, (_breach(r, j, text) for r, j in zip(rules, judgements, strict=True)))
        return [turn, finished([*decided, *judged])]

    return Effect(call.started(), perform)


def _breach(rule: str, judgement: object, text: str) -> Breach | None:
    if not isinstance(judgement, dict):
        return Breach(rule, "", "the critic gave no judgement, so make this rule plainly hold.")
    if judgement.get("passes") is True:
        return None
    # A quotation that is not in the draft is the critic's invention, and is not passed on.
    quote = str(judgement.get("quote") or "").strip()[:300]
    fix = str(judgement.get("fix") or "").strip() or "rewrite it to follow the rule."
    return Breach(rule, (quote and _find(quote, text)) or "", clip(fix, 500))
