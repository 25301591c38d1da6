"""What typed words come to at a sign-off, in English and the widget's other languages."""

import re
import unicodedata
from typing import Literal

MAX_ACCEPTING_CHARACTERS = 200


def _plain(text: str) -> str:
    """Without case, accents, vowel marks, apostrophes and the skin tones of emoji."""
    letters = unicodedata.normalize("NFKD", text).casefold()
    kept = "".join(char for char in letters if unicodedata.category(char) not in ("Mn", "Sk"))
    return re.sub(r"['\u2019]|:skin-tone-\d:", "", kept)


def _any_of(*lines: str) -> re.Pattern[str]:
    """Each line is a list with commas. The longest are tried first."""
    phrases = sorted(_plain(", ".join(lines)).split(", "), key=len, reverse=True)
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, phrases))})(?!\w)")


_YES = _any_of(
    "y, yes, yep, yeah, yup, ok, okay, sure, accept, accepted, approve, approved, lgtm, ship it",
    "good, great, perfect, fine, exactly, excellent, awesome, that works, works for me",
    "that's it, that's right, that's correct, alright, +1, thumbsup, white_check_mark, ok_hand",
    "ja, jawohl, passt, gut, super, prima, perfekt, genau, einverstanden, in ordnung, akzeptiert",
    "sí, vale, de acuerdo, perfecto, bien, correcto, claro, acepto, aceptar, aprobado, genial",
    "oui, ouais, d'accord, parfait, bon, ça marche, ça me va, j'accepte, accepter, validé",
    "نعم, أجل, أيوه, موافق, أوافق, تمام, حسنا, ممتاز, جيد, مقبول, قبول",
)
_YES_IN_A_PICTURE = re.compile("[👍👌✅✔☑💯]")
_COURTESY = _any_of(
    "thanks, thank you, thx, ty, cheers, many, a lot, so, very, much, nice, cool, job",
    "i, it, it's, this, that, that's, is, looks, sounds, all, now, to me, what i wanted",
    "no changes, no changes needed",
    "danke, vielen dank, schön, sehr, das, ist, alles, sieht, aus",
    "gracias, muchas, muy, está, todo, así, merci, beaucoup, très, c'est, tout, est",
    "شكرا, جزيلا, لك, جدا, هذا",
)
_DOUBT = _any_of("hm, hmm, correct, maybe, perhaps, vielleicht, quizás, tal vez, peut-être, ربما")
_BUT = _any_of(
    "but, except, however, though, although, if, aber, außer, jedoch, pero, salvo, excepto, aunque",
    "mais, sauf, لكن, ولكن, إلا",
)
# Any other sign, such as a question mark or a thumb that points down, casts doubt on a yes.
_HARMLESS = re.compile(r"[\s.,!¡:;،*_\-\u2013\u2014🙏🎉🙂😊]*")


def read_sign_off(text: str) -> Literal["accept", "changes"] | None:
    """None where it is not clear. Only words that say nothing but yes accept."""
    plain = _YES_IN_A_PICTURE.sub(" yes ", _plain(text[: MAX_ACCEPTING_CHARACTERS + 1]))
    if _BUT.search(plain):
        return "changes"
    said = _COURTESY.sub("", _YES.sub("yes", plain))
    rest = _YES.sub("", said)
    if len(text) <= MAX_ACCEPTING_CHARACTERS and _HARMLESS.fullmatch(rest):
        is_a_question = plain.lstrip().startswith(("is ", "ist ", "est "))
        return "accept" if rest != said and not is_a_question else None
    begins_with_yes = re.match(r"\W*yes\b", said)
    says_more = re.search(r"\w", _DOUBT.sub("", rest))
    return "changes" if says_more and not begins_with_yes else None
