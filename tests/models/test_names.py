"""The models that we give as examples are one list, and none of them is on its way out."""

import re
from pathlib import Path

import pytest

from threadcrew.models.catalogue import facts_about
from threadcrew.models.names import EXAMPLES

ROOT = Path(__file__).parents[2]
NAME = re.compile(r"\b(?:anthropic/claude|openai/gpt|gemini/gemini)-[\w.-]*\w")
PLACES = ("README.md", ".env.example", "*.yml", "docs/*.md", "[bcw]*/threadcrew*/**/*.py")


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_is_in_the_table_with_no_end_in_sight(name):
    provider, _, model = name.partition("/")
    facts = facts_about(model, provider)
    assert facts["supports_function_calling"]
    assert not facts.keys() & {"deprecation_date", "successor_model"}


def test_docs_and_messages_name_no_other_model():
    texts = [path.read_text() for place in PLACES for path in ROOT.glob(place)]
    assert {name for text in texts for name in NAME.findall(text)} == set(EXAMPLES)
