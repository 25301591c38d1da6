"""What a bot puts before people, in no platform's terms."""

from typing import Literal

from threadcrew.values import Value

MAX_AUTHOR_CHARACTERS = 80
MAX_FOOTER_CHARACTERS = 250
MAX_LABEL_CHARACTERS = 70
MAX_BUTTONS = 25
MAX_UPLOADS = 10
MAX_TASKS = 30
MAX_TITLE_CHARACTERS = 120


class Place(Value):
    """A channel, or a thread in it, by the platform's own ids."""

    channel: str
    thread: str | None = None


class Button(Value):
    label: str
    value: str
    """Comes back in the click. It is opaque, unique in its post, and under 70 characters."""
    style: Literal["plain", "primary", "danger"] = "plain"


class Upload(Value):
    name: str
    size: int
    sha256: str | None = None
    """Of a file in the conversation. Without it, the content is `text`."""
    text: str = ""


class Task(Value):
    title: str
    """Plain text, on one line."""
    state: Literal["running", "done", "failed"]


class Plan(Value):
    """A run's latest steps, for a platform that has its own way to draw such a list."""

    title: str
    tasks: tuple[Task, ...]


class Post(Value):
    """One message. It has either uploads and nothing else, or text."""

    key: str
    """Stays the same while the message is edited."""
    text: str = ""
    """Markdown, with tables only where `draws_tables`. None may ping anyone or be previewed."""
    author: str | None = None
    """The agent who speaks, if it is not the bot itself."""
    footer: str = ""
    """Small plain text, on one line."""
    buttons: tuple[Button, ...] = ()
    uploads: tuple[Upload, ...] = ()
    invites: str | None = None
    """The user who asked, where a platform must name them for them to follow the thread."""
    transient: bool = False
    """It shows progress, and will be edited into a result or removed."""
    plan: Plan | None = None
    """It may be drawn in place of the first paragraph of `text`, which says the same."""


class FormField(Value):
    name: str
    label: str
    value: str = ""


class Form(Value):
    """Boxes of text to fill in. It comes back as a click with its `value` and their contents."""

    value: str
    title: str
    submit: str
    fields: tuple[FormField, ...]
