"""Brings what an agent said into line with the code that a person then edited."""

from collections.abc import Sequence

from threadcrew.agent.replies.code import is_within
from threadcrew.agent.replies.fences import Block, with_blocks
from threadcrew.conversation.events import ApprovalRequested


def as_edited(text: str, cards: Sequence[ApprovalRequested]) -> str:
    """`cards` are those of one run, in order."""
    files = {card.approval_id: card.proposal.files for card in cards if card.proposal}
    for number, card in enumerate(cards):
        if card.replaces not in files:
            continue
        later = {file for each in cards[number:] for file in files.get(each.approval_id, ())}
        for old, new in zip(files[card.replaces], files[card.approval_id], strict=True):
            if old not in later:
                text = _replaced(text, old.code, new.code)
    return text


def _replaced(text: str, old: str, new: str) -> str:
    """The new code is given once, even where the old was given in parts."""
    unsaid = [new]

    def code_for(block: Block) -> str:
        is_whole = is_within(old, block.code)
        if not is_within(block.code, old) or (is_within(block.code, new) and not is_whole):
            return block.code
        return unsaid.pop() if unsaid else ""

    return with_blocks(text, code_for)
