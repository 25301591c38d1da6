"""What counts as the same word, in a page and in a question.

SQLite's tokenizer finds words, and drops Latin accents and English endings. It knows no script
that is written without spaces, so those are indexed by character and searched by short phrases.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice

import regex

TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
MAX_QUERY_CHARACTERS = 2000
MAX_TERMS = 32

_EAST_ASIAN = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー"
_SOUTHEAST_ASIAN = r"\p{Line_Break=Complex_Context}"  # Thai, Lao, Khmer and Burmese.
_UNSPACED = _EAST_ASIAN + _SOUTHEAST_ASIAN
_CHARACTER = regex.compile(rf"[{_UNSPACED}]\p{{M}}*")
_STRETCH = regex.compile(rf"[{_EAST_ASIAN}]+|[{_SOUTHEAST_ASIAN}]+")
_WORD = regex.compile(rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+", regex.V1)
_HIRAGANA = regex.compile(r"\p{Hiragana}+")
_ONE_KANJI_NOUN = regex.compile(r"(?<!\p{Han})(?![私何])\p{Han}(?=[はがのをにも]|って)")
# Vowel signs, the hamza and the stretching stroke, which writers of Arabic and Hebrew may omit.
_OPTIONAL_MARKS = regex.compile(r"[[\p{scx=Arabic}\p{scx=Hebrew}]&&[\p{Mn}\u0640]]", regex.V1)
_ARABIC_ARTICLE = regex.compile(r"\b(?:[وب]?ال|لل)(?=\w{3})")
_GREETING = regex.compile(
    "こんにちは|こんばんは|(?:おはよう|ありがとう)(?:ございます)?|すみません|สวัสดี|ขอบคุณ|ครับ|ค่ะ"
)
_FILLER = regex.compile(
    "a|about|am|an|and|any|are|as|at|be|but|by|can|could|d|did|do|does|for|from|get|had|has|have"
    "|hello|hi|how|i|if|in|is|it|its|know|like|ll|m|me|my|need|no|not|of|on|or|our|please|re|s"
    "|should|so|t|tell|thank|thanks|that|the|there|this|to|us|ve|want|was|we|what|when|where"
    "|which|who|why|will|with|would|you|your"
)


def spaced(text: str) -> str:
    """A page's text as the tokenizer should get it."""
    return _CHARACTER.sub(r" \g<0> ", _folded(text))


def terms_of(query: str) -> list[str]:
    """Each is quoted, so nothing in a question is read as FTS5's syntax."""
    query = _GREETING.sub(" ", _folded(query[:MAX_QUERY_CHARACTERS]))
    words = [word for word in _WORD.findall(query) if not _FILLER.fullmatch(word)]
    phrases = [phrase for stretch in _STRETCH.findall(query) for phrase in _phrases(stretch)]
    return [f'"{term}"' for term in islice(dict.fromkeys(words + phrases), MAX_TERMS)]


def _folded(text: str) -> str:
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return _ARABIC_ARTICLE.sub("", unicodedata.normalize("NFC", bare))


def _phrases(stretch: str) -> Iterator[str]:
    """Each is about as long as a word of its script."""
    characters = _CHARACTER.findall(stretch)
    if regex.match(_SOUTHEAST_ASIAN, stretch):
        yield from _windows(characters, 4)
        return
    # Hiragana are a word where they come first. After other characters they are mostly grammar.
    if (first := _HIRAGANA.match(stretch)) and len(first[0]) > 1:
        yield from _windows(first[0], 4)
    yield from _ONE_KANJI_NOUN.findall(stretch)
    pairs = _windows(characters, 2)
    yield from (pair for pair in pairs if not _HIRAGANA.fullmatch(pair.replace(" ", "")))


def _windows(characters: Sequence[str], size: int) -> Iterator[str]:
    for start in range(max(len(characters) - size, 0) + 1):
        yield " ".join(characters[start : start + size])
