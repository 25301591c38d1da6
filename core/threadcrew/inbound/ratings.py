"""Turns a thumb up or down into an event, if the person may give it."""

from collections.abc import Sequence

from threadcrew.conversation import events as ev
from threadcrew.errors import InvalidInput, NotFound, TooLarge
from threadcrew.inbound.intake import checked_text
from threadcrew.inbound.user_proxy import admit
from threadcrew.teams.people import Person

MAX_COMMENT_CHARACTERS = 2000
MAX_OF_ONE_RUN = 20
"""From one person. The log keeps those that they replaced."""


def checked_comment(comment: str) -> str:
    if len(comment := comment.strip()) > MAX_COMMENT_CHARACTERS:
        raise TooLarge(
            f"A comment has at most {MAX_COMMENT_CHARACTERS:,} characters, and this has "
            f"{len(comment):,}. Shorten it."
        )
    return checked_text(comment, "The comment")


def rated(
    log: Sequence[ev.Event], run: int, rating: ev.Rating, comment: str, by: Person
) -> list[ev.RunRated]:
    """Nothing, if it says nothing new. So a second click on a thumb keeps their comment."""
    events = [event for event in log if event.run == run]
    if not (events and isinstance(started := events[0], ev.RunStarted)):
        raise NotFound(f"This conversation has no run {run}.")
    admit(started.team, by)
    end = next((event for event in events if isinstance(event, ev.RunFinished)), None)
    if end is None:
        raise InvalidInput("That run is not over. Rate it once it has ended.")
    own = [it for it in events if isinstance(it, ev.RunRated) and it.person_id == by.id]
    if own and own[-1].rating == rating and comment in ("", own[-1].comment):
        return []
    if len(own) >= MAX_OF_ONE_RUN:
        raise TooLarge(f"You have rated this run {MAX_OF_ONE_RUN} times, so your last one stands.")
    turns = (event for event in reversed(events) if isinstance(event, ev.TurnFinished))
    return [
        ev.RunRated(
            run=run,
            rating=rating,
            comment=comment,
            by=by.name,
            person_id=by.id,
            end=end.seq,
            team=started.team.name,
            model=next((it.model for it in turns if it.purpose == "speak" and it.model), ""),
        )
    ]
