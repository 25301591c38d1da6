"""Logs of random runs that 0.1.0 wrote still fold as they did, or a waiting card would not run."""

import gzip
import json
from pathlib import Path

from threadcrew.conversation.digest import code_digest
from threadcrew.conversation.events import EVENT
from threadcrew.conversation.fold import fold
from threadcrew.conversation.next_step import next_step
from threadcrew.conversation.state import State
from threadcrew.settings import Ceilings
from threadcrew.store.codec import decode

LOGS = Path(__file__).with_name("format_1_logs.jsonl.gz")


def outlook(state):
    """What follows from a state, in terms that do not depend on how it is kept."""
    step, run = next_step(state, Ceilings()), state.run
    about = [getattr(step, name, None) for name in ("outcome", "kind", "name", "why")]
    about += [getattr(getattr(step, "agent", None), "name", None)]
    about += [getattr(getattr(step, "check", None), "label", None)]
    return {
        "step": [type(step).__name__, *filter(None, about)],
        "files": {path: file.sha256[:8] for path, file in state.workspace.items()},
        "counts": run and [run.attempts, run.frames[0].turns, run.frames[0].failures],
        "answer": run and run.answer,
    }


def test_each_event_leads_to_the_same_step_and_each_card_keeps_its_digest():
    cards = 0
    for line in gzip.decompress(LOGS.read_bytes()).splitlines():
        state = State()
        for stored, expected in json.loads(line):
            event = decode(EVENT, json.dumps(stored))
            state = fold([event], state)
            if expected:  # It is absent in the middle of a write, where no step is taken.
                assert outlook(state) == expected, event
            if event.type == "approval_requested" and event.proposal:
                assert code_digest(event.proposal, state) == event.digest
                cards += 1
    assert cards > 100
