"""Words that are typed where a sign-off waits."""

import pytest

from tests.support.threads import BOB, talkers, team
from threadcrew.inbound.sign_offs import read_sign_off
from threadcrew.testing import ScriptedModel

SIGNED = team(*talkers("Writer"), human_input_mode="TERMINATE")
YES = [
    *("yes", "Y", "Yes!", "ok, thanks", "LGTM", "Looks good to me.", "that\u2019s perfect, ty"),
    *("👍", "👍🏽", "✔️", ":+1:", ":thumbsup::skin-tone-3:", ":white_check_mark:", "*yes* 🙏"),
    *(
        "Ja, danke",
        "Good, no changes",
        "Sieht gut aus",
        "¡Sí, gracias!",
        "si",
        "Oui, c'est parfait",
        "نعم، شكرًا",
    ),
]
CHANGES = [
    *("yes, but rename it", "no", "not good", "Make it shorter", "ok if you drop the title"),
    *("Ja, aber kürzer", "sí, pero más corto", "oui mais plus court", "نعم لكن أقصر", ":-1:"),
    *("Make it good", "Please correct it", "Print yes", "pas bon", "もっと短く"),
]
UNCLEAR = [
    *("hmm", "maybe", "yes?", "ok?", "is it correct", "thanks", "🤔", "yes 👎", "...", "", "¿sí?"),
    *("yes, rename it", "Yes, this will go to the board tomorrow", "yes " * 60 + "rename it"),
    *("maybe ok", "That is perfect, the board will not mind", "yes please", "hmm, fine"),
]


@pytest.mark.parametrize(
    ("texts", "choice"), [(YES, "accept"), (CHANGES, "changes"), (UNCLEAR, None)]
)
def test_only_words_that_say_nothing_but_yes_accept(texts, choice):
    assert {text: read_sign_off(text) for text in texts} == dict.fromkeys(texts, choice)


async def test_a_typed_yes_ends_the_run_with_no_further_turn(threads):
    thread = await threads.ask(SIGNED, "Greet", "Hello.")
    await thread.say("ok, thanks")
    assert [each.choice for each in thread.all("input_given")] == ["accept"]
    assert thread.outcome == "completed" and "Ada accepted" in thread.end.reason


@pytest.mark.parametrize(
    ("text", "files", "choice"),
    [
        ("yes, but rename it", None, "changes"),
        ("yes, rename it", None, None),
        ("yes", {"notes.txt": b"More"}, None),
    ],
)
async def test_anything_more_reaches_the_team_and_the_sign_off_comes_again(
    threads, text, files, choice
):
    thread = await threads.ask(SIGNED, "Greet", "Hello.", "Hi.")
    await thread.say(text, files=files)
    assert [each.choice for each in thread.all("input_given")] == [choice]
    assert text in thread.prompt() and thread.events[-1].kind == "sign_off"


async def test_a_yes_from_someone_who_may_not_sign_off_settles_nothing(threads):
    thread = await threads.ask(SIGNED, "Greet", "Hello.")
    await thread.crew.say(thread.id, "yes", by=BOB)
    assert [each.type for each in await thread.crew.events(thread.id, thread.request.seq)] == [
        "message"
    ]


async def test_respond_follows_the_same_rule(threads):
    crew = await threads.crew(ScriptedModel("Hello.", "Hi.", "Hey."))
    replies = iter(["Shorter", "hmm", "lgtm"])
    result = await crew.run(SIGNED, "Greet", respond=lambda request: next(replies))
    given = [event.choice for event in result.events if event.type == "input_given"]
    assert given == ["changes", None, "accept"] and result.answer == "Hey."
