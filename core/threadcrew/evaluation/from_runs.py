"""Makes a task of a run: a draft for a person to correct, and then a folder that `eval` reads."""

import io
import re
import zipfile
from collections.abc import Mapping, Sequence

import yaml
from pydantic import Field

from threadcrew.conversation import events as ev
from threadcrew.conversation.fold import fold
from threadcrew.errors import InvalidInput, NotFound, TooLarge
from threadcrew.evaluation.right_answers import gist, met_by, problem_with_right_answer
from threadcrew.evaluation.task import Asked
from threadcrew.evaluation.task_files import TASK_SUFFIX
from threadcrew.inbound.briefing import scope_of
from threadcrew.inbound.intake import checked_text
from threadcrew.typed_text import tidy
from threadcrew.values import Value

MAX_BYTES = 100 * 2**20


class Form(Value):
    id: str = Field(max_length=100)
    team: str = Field(max_length=100)
    task: str
    files: tuple[str, ...] = ()
    asked: Asked
    answer: str


class Draft(Value):
    form: Form
    answered: str
    correction: str
    follows_up: bool
    """Its question may lean on earlier messages, which the task will not have."""


def draft(events: Sequence[ev.Event], run: int) -> Draft:
    own = [event for event in events if event.run == run]
    started = next((event for event in own if isinstance(event, ev.RunStarted)), None)
    if started is None:
        raise NotFound("This conversation has no such run.")
    said = [event for event in own if isinstance(event, ev.Message) and event.role == "user"]
    task = "\n\n".join(filter(None, (text for it in said for text in (it.quoted, it.text))))
    answered = "".join(event.answer for event in own if isinstance(event, ev.RunFinished))
    ratings = {event.person_id: event for event in own if isinstance(event, ev.RunRated)}
    bad = [rated for rated in ratings.values() if rated.rating == "bad"]
    correction = "\n".join(rated.comment for rated in bad if rated.comment)
    right = (
        gist(correction, unlike=answered) if bad else met_by(answered, gist(answered, unlike=task))
    )
    by = started.requester
    form = Form(
        id=_slug(" ".join(task.split()[:8])) or "task",
        team=started.team.name,
        task=task,
        files=tuple(given_files(events, run)),
        asked=Asked(place=started.scope or scope_of(by), by=by.id, groups=by.groups),
        answer=right,
    )
    follows_up = run > 1 and not started.handed_by
    return Draft(form=form, answered=answered, correction=correction, follows_up=follows_up)


def given_files(events: Sequence[ev.Event], run: int) -> dict[str, ev.File]:
    """What earlier runs left, and what was sent during this one. A skill brings its own again."""
    files = dict(fold([event for event in events if event.run < run]).workspace)
    for event in events:
        if event.run == run and isinstance(event, ev.Message) and event.role == "user":
            files |= {file.path: file for file in event.files}
    return {path: file for path, file in sorted(files.items()) if not file.skill}


def chosen_files(form: Form, given: Mapping[str, ev.File]) -> list[ev.File]:
    for path in form.files:
        if path not in given:
            raise InvalidInput(f"The run was given no file {path[:200]!r}. Leave it out.")
        if path.endswith(TASK_SUFFIX) or any(part.startswith(".") for part in path.split("/")):
            raise InvalidInput(f"A task cannot have a file named {path!r}. Leave it out.")
    files = [given[path] for path in dict.fromkeys(form.files)]
    if sum(file.size for file in files) > MAX_BYTES:
        raise TooLarge(f"A task's files may have {MAX_BYTES >> 20} MB in all. Leave some out.")
    return files


def as_zip(form: Form, contents: Mapping[str, bytes]) -> bytes:
    """Each task has a folder of its own within its team's, so that many unpack side by side."""
    if not form.id or form.id != _slug(form.id):
        raise InvalidInput("A task's name is up to 60 small letters, digits and single hyphens.")
    if not re.fullmatch(r"\w[\w .-]*", form.team):
        raise InvalidInput("The team has to name a folder. Use letters, digits and hyphens.")
    if not checked_text(form.task, "The question").strip():
        raise InvalidInput("The question is empty. Write what the team is to be asked.")
    if problem := problem_with_right_answer(form.answer):
        raise InvalidInput(problem)
    files = {tidy(path): content for path, content in contents.items()}  # As a task file is read.
    entry = form.model_dump(mode="json", exclude={"team"}, exclude_defaults=True)
    entry |= {"files": list(files)} if files else {}
    text = yaml.dump([entry], Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=100)
    folder, packed = f"tasks/{form.team}/{form.id}", io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in {form.id + TASK_SUFFIX: text.encode(), **files}.items():
            archive.writestr(f"{folder}/{path}", content)
    return packed.getvalue()


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", text.lower()))[:60].strip("-")


class _Dumper(yaml.SafeDumper):
    """Quotes all but simple words, since the reader sends back what looks like a typing slip."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = None if re.fullmatch(r"[\w:.-]+", text) else "|" if "\n" in text else '"'
        if re.search("[\x85\u2028\u2029]", text):  # Line breaks to YAML, unless escaped.
            style = '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)
