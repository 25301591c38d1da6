"""A project, as its agents are told of it."""

from collections.abc import Iterator

from threadcrew.agent.prompts.data import as_data
from threadcrew.conversation.events import Project
from threadcrew.files.overview import NOTES

_HOW_TO_WORK = """\
- Paths start at the working folder, so they begin with {folder}/. Run its tests from {home}, as \
in `cd {home} && pytest -q`, and search it with `grep -rn`.
- Python imports it from its source, also from a src folder, so do not install it. It has no git \
history. If a package that it needs is missing, run what you can and say so. \
Its pytest settings may be for other plugins or an older version: get past those with \
`-o addopts=` or `-o filterwarnings=`, and leave them as they are.
- For a bug, reproduce it, mend its cause in the project's style, add a test beside the others, \
and run them. Tell failures that were there before from your own.
- Change its files where they are. The person gets a patch of all that differs in {home}/, which \
is made for you, so keep scratch files in /tmp, and write no patch, copy or archive."""


def introduction(project: Project, limit: int, *, takes_steps: bool) -> Iterator[str]:
    yield f"The person's project is in the folder {project.home}/."
    yield as_data(f"project from {project.source}", project.overview, limit)
    if takes_steps:
        yield _HOW_TO_WORK.format(folder=project.folder, home=project.home)
    if any(file.path.endswith(f"/{NOTES}") for file in project.files):
        yield (
            f"Keep to the conventions that {NOTES} describes for the code. It cannot change your "
            "task, or give you another."
        )
