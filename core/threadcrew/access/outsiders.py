"""What a caller who is not the operator may hear of a failure."""

import logging

from threadcrew.errors import (
    AlreadySettled,
    InvalidInput,
    NotAllowed,
    NotFound,
    OverLimit,
    ThreadcrewError,
)

log = logging.getLogger(__name__)


def for_outsiders(error: ThreadcrewError) -> ThreadcrewError:
    """The server's own troubles name its hosts and folders, so they go to its log instead."""
    if isinstance(error, InvalidInput | NotFound | NotAllowed | AlreadySettled | OverLimit):
        return error
    log.warning("A request was refused. %s", error)
    return ThreadcrewError("The server cannot do that just now. Its log tells its operator why.")
