"""Our parsers of what people and models write, and the pieces that trouble them."""

from contextlib import suppress

from threadcrew.agent.figures import unsupported_figures
from threadcrew.agent.replies import signals
from threadcrew.agent.replies.code import find_code
from threadcrew.agent.replies.fences import split_fences
from threadcrew.agent.replies.reading import spoken_part
from threadcrew.agent.replies.verdict import read_verdict
from threadcrew.inbound.intake import message_files
from threadcrew.inbound.sign_offs import read_sign_off
from threadcrew.teams.agents import Agent
from threadcrew.teams.files.document import BadDocument, parse_document
from threadcrew_bots.discord import markup
from threadcrew_bots.presenter.markdown import split
from threadcrew_bots.slack import blocks, reading
from threadcrew_bots.slack.rich_text import rich_text

PIECES = (
    *("```", "````", "~~~", "`", "python", "bash", "\n", "\n", "\n\n", " ", "  ", "\t", "\\"),
    *(
        "*",
        "**",
        "_",
        "__",
        "~",
        "#",
        "# ",
        "> ",
        "- ",
        "1. ",
        "|",
        "|-|",
        "[",
        "]",
        "](",
        "(",
        ")",
    ),
    *("<", ">", "<think>", "</think>", "<@U1", "@", "@Coder", ":", ": ", "'", '"', "{", "}", "&a"),
    *("x", "x = 1", "a.py", "def f():", "import os", "pip install ", "https://a.b/", "TERMINATE"),
    *("APPROVED", "not ", "QUESTION:", "1", "1,000", ".", ",", "%", "$", "12.5 ", "-", "é", "北"),
)
_NAMES = ("Coder", "Critic")


def _signals(text):
    signals.take_question(text)
    signals.read_assignments(text, _NAMES, first=True)
    signals.addressee(text, _NAMES)
    signals.read_speaker(text, _NAMES)
    signals.read_json(text)
    read_verdict(text)
    read_sign_off(text)


def _team_file(text):
    with suppress(BadDocument):
        parse_document(text)


PARSERS = {
    "fences": split_fences,
    "code": find_code,
    "code in a shell block": lambda text: find_code(f"```bash\n{text}\n```\n```python\nx\n```"),
    "pasted code": lambda text: message_files(text, {}),
    "a reply's words": lambda text: spoken_part(text, Agent(name="Coder"), ["TERMINATE"]),
    "signals": _signals,
    "figures in an answer": lambda text: unsupported_figures(text, ["7"]),
    "figures in output": lambda text: unsupported_figures("It is 41.5% of x.", [text]),
    "Markdown for Slack": lambda text: [
        rich_text(part, links=False) for part in split(text, blocks.fits, tables=True)
    ],
    "Markdown for Discord": lambda text: [
        markup.convert(part) for part in split(text, markup.fits)
    ],
    "text from Slack": lambda text: reading.as_typed(text, {}),
    "a team file": _team_file,
}
