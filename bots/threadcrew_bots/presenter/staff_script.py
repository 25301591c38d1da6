"""What should stand in the staff's channel for one hand-off. It makes no calls.

Whatever a visitor wrote, or can have talked an agent into, stands in code. There it can neither
ping anyone nor pass for the words of staff or the bot.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from textwrap import indent

from threadcrew.conversation import events as ev
from threadcrew.display import printable
from threadcrew_bots.actions import Action, OnAHandoff
from threadcrew_bots.outgoing import Button, Post, Upload
from threadcrew_bots.presenter.layout import Layout, as_upload, names
from threadcrew_bots.presenter.markdown import code_block, code_span, literal, one_line, paragraphs

MAX_EARLIER = 12
MAX_EARLIER_CHARACTERS = 600
"""So many of the earlier messages are posted, each so long. The whole is then attached."""
MAX_ROOT_CHARACTERS = 300

Said = ev.Message | ev.HandoffMessage

_ENDINGS = {
    "handed_back": "↩️ **{}** handed it back to the agents.",
    "closed": "✅ **{}** closed it.",
    "cancelled": "The visitor stopped waiting, and is back with the agents.",
}


def visitor(name: str) -> str:
    return "**A visitor**" if name == "Visitor" else f"**The visitor** {code_span(name)}"


def from_a_visitor(name: str, text: str, files: Sequence[ev.File]) -> str:
    return _with_words(f"💬 {visitor(name)} wrote:", text, files)


@dataclass(frozen=True)
class StaffScript:
    layout: Layout
    request: ev.HandoffRequested
    earlier: Sequence[Said]
    events: Sequence[ev.HandoffEvent]
    """Those after the request."""
    has_thread: bool

    @property
    def end(self) -> ev.HandoffEnded | None:
        return next((each for each in self.events if isinstance(each, ev.HandoffEnded)), None)

    @property
    def gist(self) -> str:
        asked = (each.text for each in reversed(self.earlier) if each.role in ("user", "visitor"))
        return one_line(self.request.reason or next(asked, ""), MAX_ROOT_CHARACTERS)

    def root(self) -> Post:
        """Stands in the channel, and always says how the hand-off stands."""
        request = self.request
        why = f"**{literal(request.agent)}** says:" if request.agent else "They last wrote:"
        heading = f"🙋 {visitor(request.visitor)} on **{literal(request.site)}** needs a person."
        news = (it for it in reversed(self.events) if isinstance(it, _Turn))
        status = _status(latest) if (latest := next(news, None)) else "Nobody has taken it yet."
        text = paragraphs(
            _with_words(f"{heading} {why}" if self.gist else heading, self.gist), status
        )
        return Post(key=f"staff{request.seq}.root", text=text, buttons=self._take)

    def posts(self) -> list[Post]:
        """Those in the thread. The buttons move down with it."""
        posts = [*self._so_far(), *(post for event in self.events for post in self._posts(event))]
        standing = [it for it in posts if it.text and it.key not in self.layout.refused]
        if self.end or not standing:
            return posts
        reply = self._button("Reply", "reply").model_copy(update={"style": "primary"})
        buttons = (
            reply,
            *self._take,
            self._button("Hand back", "back"),
            self._button("Close", "close"),
        )
        return [
            post.model_copy(update={"buttons": buttons}) if post is standing[-1] else post
            for post in posts
        ]

    def _so_far(self) -> Iterator[Post]:
        key, shown = f"staff{self.request.seq}", self.earlier[-MAX_EARLIER:]
        said = (_with_words(_speaker(it), _start_of(it.text), it.files) for it in shown)
        text = paragraphs("**The conversation so far**", *said)
        yield from self.layout.text(Post(key=f"{key}.earlier", text=text), max_parts=None)
        files = {it.sha256: it for each in self.earlier if each.role == "user" for it in each.files}
        uploads = _uploads(files.values())
        if len(shown) < len(self.earlier) or any(_start_of(it.text) != it.text for it in shown):
            uploads.insert(0, as_upload("whole-conversation.txt", _transcript(self.earlier)))
        yield from self.layout.uploads(key, uploads)
        typed = ", or mention me and begin with `reply:`" if self.has_thread else ""
        files_too = " That can carry files." if typed and self.request.takes_files else ""
        how = (
            f"🔒 **The visitor cannot read this.** To answer them, use **Reply**{typed}.{files_too}"
        )
        yield from self.layout.text(Post(key=f"{key}.how", text=how))

    def _posts(self, event: ev.HandoffEvent) -> Iterator[Post]:
        key = f"staff{event.seq}"
        match event:
            case ev.HandoffMessage(role="visitor"):
                yield from self.layout.uploads(key, _uploads(event.files))
                text = from_a_visitor(event.author, event.text, event.files)
            case ev.HandoffMessage():
                heading = f"📤 **Sent to the visitor** from **{literal(event.author)}**:"
                text = _with_words(heading, event.text, event.files)
            case ev.HandoffAddress():
                text = f"✉️ The visitor left an address, unverified: {code_span(event.address)}"
            case ev.HandoffRequested():
                return
            case _:
                text = _status(event)
        yield from self.layout.text(Post(key=key, text=text))

    @property
    def _take(self) -> tuple[Button, ...]:
        is_free = not any(isinstance(it, ev.HandoffTaken | ev.HandoffEnded) for it in self.events)
        return (self._button("Take", "take"),) * is_free

    def _button(self, label: str, verb: OnAHandoff) -> Button:
        action = Action(verb, self.layout.conversation, str(self.request.seq))
        return Button(label=label, value=str(action))


_Turn = ev.HandoffMissed | ev.HandoffTaken | ev.HandoffEnded


def _status(event: _Turn) -> str:
    match event:
        case ev.HandoffMissed():
            why = "It is outside the site's hours" if event.opens_at else "Nobody took it in time"
            return f"⏳ {why}, and the visitor was told. A reply will wait for them."
        case ev.HandoffTaken():
            return f"👋 **{literal(event.by)}** has taken it."
        case ev.HandoffEnded():
            return _ENDINGS[event.how].format(literal(event.by))


def _with_words(heading: str, text: str, files: Sequence[ev.File] = ()) -> str:
    attached = f"With {names([file.path for file in files])}" if files else ""
    return paragraphs(heading, code_block(text) if text.strip() else "", attached)


def _speaker(said: Said) -> str:
    if said.role in ("user", "visitor"):
        return visitor(said.author)
    return f"**{literal(said.author)}** ({said.role})"


def _start_of(text: str) -> str:
    return text if len(text) <= MAX_EARLIER_CHARACTERS else f"{text[:MAX_EARLIER_CHARACTERS]}…"


def _transcript(messages: Iterable[Said]) -> str:
    return "\n\n".join(
        f"[{'visitor' if it.role == 'user' else it.role}] {one_line(it.author)}\n"
        + indent(printable(it.text), "    ")
        for it in messages
    )


def _uploads(files: Iterable[ev.File]) -> list[Upload]:
    """The bot posts them, so their names must say that they are not its own."""
    return [
        Upload(name=f"visitor-{PurePosixPath(it.path).name}", size=it.size, sha256=it.sha256)
        for it in files
    ]
