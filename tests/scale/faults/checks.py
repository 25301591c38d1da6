"""What must hold after a fault run. Each check yields what it found wrong."""

import re
from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Story:
    order: int
    acknowledged: list[str]
    streamed: list[dict]
    events: list[dict]
    """The log as the store has it at the end."""
    threads: list[list[tuple[str, tuple[str, ...]]]] | None = None
    """In each thread that shows it, every message's text and buttons. None with no bots."""

    def all(self, type):
        return [event for event in self.events if event["type"] == type]

    @property
    def heard(self):
        return [event["text"] for event in self.all("message") if event["role"] == "user"]


@dataclass
class Evidence:
    stories: list[Story]
    charges: list[int] = field(default_factory=list)
    """The tool's own record of its calls."""
    sandboxes_left: list[str] = field(default_factory=list)
    died_unasked: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    mischief: list[str] = field(default_factory=list)
    """Pings, and requests that Slack or Discord would refuse."""


def messages_lost(evidence):
    for story in evidence.stories:
        for text in set(story.acknowledged) - set(story.heard):
            yield f"order {story.order}: {text!r} was acknowledged and is not in the log"


def steps_recorded_twice(evidence):
    for story in evidence.stories:
        once_only = [
            *story.heard,
            *(f"settling {event['approval_id']}" for event in story.all("approval_settled")),
            *(f"the end of run {event['run']}" for event in story.all("run_finished")),
            *(f"execution {event['step']}" for event in story.all("execution_finished")),
            *(event["summary"] for event in story.all("action_finished")),
            *("the tool's result" for _ in story.all("tool_finished")),
        ]
        for what in _repeated(once_only):
            yield f"order {story.order}: {what!r} is in the log twice"
        open_step = None
        for event in story.events:
            match event["type"].split("_"):
                case [step, "started"]:
                    open_step = step
                case [("turn" | "execution") as step, "finished"]:
                    if step != open_step:
                        yield f"order {story.order}: event {event['seq']} ends no open {step}"
                    open_step = None


def tools_run_twice(evidence):
    for order in _repeated(evidence.charges):
        yield f"order {order} was charged twice"
    for story in evidence.stories:
        succeeded = any(not result["failed"] for result in story.all("tool_finished"))
        if succeeded and story.order not in evidence.charges:
            yield f"order {story.order} is charged in the log, and not in the ledger"


def ran_unapproved(evidence):
    for story in evidence.stories:
        digests, approved = {}, set()
        for event in story.events:
            match event:
                case {"type": "approval_requested", "approval_id": id, "digest": digest}:
                    digests[id] = digest
                case {"type": "approval_settled", "decision": "approve", "person_id": str()}:
                    approved.add(digests[event["approval_id"]])
                case {"type": "execution_started" | "tool_started", "digest": digest}:
                    if digest not in approved:
                        yield f"order {story.order}: event {event['seq']} had no approval"
        if story.order in evidence.charges and not story.all("tool_started"):
            yield f"order {story.order} was charged with no record of the call"


def posted_twice(evidence):
    for story in evidence.stories:
        if len(story.threads or ()) > 1:
            yield f"order {story.order} has {len(story.threads)} threads"
        for thread in story.threads or ():
            for text in _repeated(text for text, _ in thread):
                yield f"order {story.order}: {text!r} stands twice"


def threads_unfinished(evidence):
    for story in evidence.stories:
        if story.threads is not None:
            posts = [post for thread in story.threads for post in thread]
            endings = sum(
                bool(re.search(r"(Completed|Failed|Stopped)\.", text)) for text, _ in posts
            )
            is_asking = any({"Approve", "Stop", "Skip"} & {*buttons} for _, buttons in posts)
            if is_asking or endings != len(story.all("run_finished")):
                yield f"order {story.order} is left as {posts}"


def bots_misbehaved(evidence):
    yield from evidence.mischief


def work_gone_wrong(evidence):
    """A step that left its mark twice would print "paidpaid", and a lost edit "unpaid"."""
    for story in evidence.stories:
        printed = "".join(event["stdout"] for event in story.all("execution_finished"))
        if printed != "paid\n":
            yield f"order {story.order}: its code printed {printed!r}"


def runs_stuck(evidence):
    for story in evidence.stories:
        if len(story.all("run_finished")) < 2:
            last = story.events[-1]["type"] if story.events else "nothing"
            yield f"order {story.order} got no further than {last}"


def runs_failed(evidence):
    for story in evidence.stories:
        for end in story.all("run_finished"):
            if end["outcome"] != "completed":
                yield f"order {story.order} {end['outcome']}: {end['reason']}"


def streams_with_gaps(evidence):
    for story in evidence.stories:
        if story.streamed != story.events:
            yield f"order {story.order}: what was streamed is not what is stored"


def sandboxes_left(evidence):
    yield from evidence.sandboxes_left


def processes_died(evidence):
    yield from evidence.died_unasked


CHECKS = (
    messages_lost,
    steps_recorded_twice,
    tools_run_twice,
    ran_unapproved,
    posted_twice,
    threads_unfinished,
    bots_misbehaved,
    work_gone_wrong,
    runs_stuck,
    runs_failed,
    streams_with_gaps,
    sandboxes_left,
    processes_died,
)


def problems(evidence):
    return {check.__name__: found for check in CHECKS if (found := list(check(evidence)))}


def interruptions(evidence):
    """How many steps of each kind the faults cut short. With none, a run has shown little."""
    cut = Counter()
    for story in evidence.stories:
        for step in ("turn", "execution"):
            cut[step] += len(story.all(f"{step}_started")) - len(story.all(f"{step}_finished"))
        cut["tool"] += len(story.all("input_requested"))
    return cut


def _repeated(items):
    return [item for item, times in Counter(items).items() if times > 1]
