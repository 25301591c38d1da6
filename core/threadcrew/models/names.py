"""The models that messages and docs give as examples. A test holds the docs to this list."""

EXAMPLES = ("anthropic/claude-sonnet-5-5", "openai/gpt-6.2-sol", "gemini/gemini-3.8-flash")
EXAMPLE = EXAMPLES[0]
