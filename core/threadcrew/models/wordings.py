"""The words in which providers refuse a call."""

import re

TOO_LONG = re.compile(
    r"context[ _](length|window|size|limit)|prompt is too long|input token count.*exceeds"
    r"|input tokens exceed|maximum (input|model) length|`inputs` tokens \+"
    r"|current length is \d+ while limit|string too long\. expected",
    re.I,
)
# As OpenAI, vLLM, llama.cpp, Anthropic, Gemini, Mistral, Cerebras and TGI state it.
STATED_WINDOW = re.compile(
    r"(?:context (?:length|size|window|limit)|model length)(?: is| of)?(?: only)? \(?(\d{3,9})"
    r"|> (\d{3,9}) maximum|tokens allowed \((\d{3,9})|(\d{3,9}) maximum context"
    r"|while limit is (\d{3,9})|must be <= (\d{3,9})",
    re.I,
)
STATED_REPLY_LIMIT = re.compile(
    r"at most (\d{3,9}) completion tokens|> (\d{3,9}), which is the maximum allowed"
    r"|max_(?:completion_)?tokens\W+(?:must be less than or equal to|is \[1,)\W+(\d{3,9})"
)
# Groq and OpenAI count max_tokens too, so no wait would let such a request through.
OVER_A_MINUTES_TOKENS = re.compile(r"Request too large.{0,300}\(TPM\): Limit (\d{3,9})")
RAN_OUT = re.compile("Could not finish the message because max_tokens|Token limit reached")
BAD_THOUGHT = re.compile("signature|thinking|reasoning|encrypted", re.I)
_TOOLS = r"\b(?:tools?(?:[ _](?:use|choice|call\w*))?|function[ _]call\w*)\b(?![.\[])"
NO_TOOLS = re.compile(
    rf"(?:support|unsupported|unknown|unrecognized|unexpected|extra_forbidden)[^.]{{0,50}}{_TOOLS}"
    rf"|{_TOOLS}[^.]{{0,50}}(?:not (?:\w+ )?(?:supported|enabled|allowed|permitted)|unsupported"
    r"|requires --)",
    re.I,
)
_ONE_TOOL = re.compile(r"schema|tools[.\[]\d", re.I)
FILTERED = re.compile(r"content[ _](filter|policy|management)|moderation|usage polic", re.I)
NO_IMAGES = re.compile(
    r"image(?: input|_url|s)? (?:is|are) (?:not|only) supported|not a multimodal model"
    r"|(?:not|endpoints found that) support (?:image inputs?|images|vision)",
    re.I,
)
ROLE_ORDER = re.compile(r"role\W+user\W+after role\W+tool|roles must alternate", re.I)
WILL_NOT_PASS = re.compile(r"jinja|template|pars(e|ing)\b|memory", re.I)
NO_QUOTA = re.compile(
    r"insufficient[ _](quota|balance|credits)|credit balance|usage limits|PerDay", re.I
)
# Gemini has these words for a limit that lifts within the minute, and then names the delay.
OVER_QUOTA = re.compile(r"exceeded your current quota", re.I)
RETRY_DELAY = re.compile(r"(?:retryDelay\W+|retry in )(\d+(?:\.\d+)?)s")
_PARAMETERS = {
    "temperature": r"temperature",
    "max_tokens": r"max_tokens|max_?output_?tokens",
    "max_completion_tokens": r"max_(completion_)?tokens|max_?output_?tokens",
    "response_format": r"response_format|(json|response)_?schema|output_(format|config)|JSON mode",
    "stream_options": r"stream_options",
    "reasoning_effort": r"reasoning.effort|support (thinking|reasoning)|thinking.(level|budget)",
    "cache_control": r"cache_control|cachePoint|prompt caching",
    "replies without reasoning": r"reasoning_content(.*must be passed back| is missing)",
    "reasoning_content": r"reasoning_content(?!.*must be passed back| is missing)",
}


def is_about_one_tool(words: str) -> bool:
    """A fault in one tool's schema says nothing of the model."""
    return bool(_ONE_TOOL.search(words))


def blamed(words: str) -> tuple[str, ...]:
    return tuple(name for name, said in _PARAMETERS.items() if re.search(said, words, re.I))


def number(pattern: re.Pattern[str], words: str) -> int | None:
    found = pattern.search(words)
    return int(next(filter(None, found.groups()))) if found else None
