"""How slow set-up work, such as a download or an image build, tells a person about itself."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("threadcrew")


class Progress:
    """Reports to the log. The command line draws bars instead. Any thread may call it."""

    def note(self, text: str) -> None:
        log.info("%s", text)

    def warn(self, text: str) -> None:
        log.warning("%s", text)

    @contextmanager
    def task(self, title: str, total_bytes: int | None = None) -> Iterator[Callable[[int], None]]:
        """Yields a function that takes the number of bytes done so far."""
        self.note(title)
        yield lambda done: None
