"""Failures that a person can act on. Each message names the cause and the remedy."""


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
