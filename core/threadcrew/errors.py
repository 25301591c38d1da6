"""Failures that a person can act on. Each message names the cause and the remedy."""

from datetime import datetime


class ThreadcrewError(Exception):
    """The base of every error that Threadcrew raises on purpose."""


class SetupError(ThreadcrewError):
    """A setting, a team file or the machine needs the operator's attention."""


class InvalidInput(ThreadcrewError):
    """What was sent cannot be used as it is."""


class TooLarge(InvalidInput):
    """What was sent is over a stated limit."""


class NotFound(ThreadcrewError):
    """There is no such conversation, team, approval or file."""


class NotAllowed(ThreadcrewError):
    """This person is not entitled to do that."""


class AlreadySettled(ThreadcrewError):
    """The approval or request was settled before, as `decision` says."""

    def __init__(self, message: str, decision: str) -> None:
        super().__init__(message)
        self.decision = decision


class OverLimit(ThreadcrewError):
    """A rate limit or a daily budget is used up until `retry_at`.

    `first` is true once for each person, limit and period, so that a bot need not repeat itself.
    """

    def __init__(self, message: str, retry_at: datetime, *, first: bool) -> None:
        super().__init__(message)
        self.retry_at = retry_at
        self.first = first
