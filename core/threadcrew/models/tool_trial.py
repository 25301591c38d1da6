"""Finds out whether tools are why a call fails, where the server's words do not say."""

import logging

from threadcrew.models import quirks
from threadcrew.models.endpoint import Endpoint
from threadcrew.models.failures import Failure
from threadcrew.models.interface import ModelRequest
from threadcrew.models.wordings import is_about_one_tool

log = logging.getLogger(__name__)


class ToolTrial:
    """One call's single try without tools.

    An outage may end just as that try is made. So the model loses its tools only when the same
    thing happens again in a later call, with none answered with tools in between.
    """

    def __init__(self) -> None:
        self._failures = 0
        self._was_begun = False
        self._failure: Failure | None = None
        self._would_prove_it = False

    @property
    def is_on(self) -> bool:
        return self._failure is not None

    def failed(self, endpoint: Endpoint, request: ModelRequest, failure: Failure) -> bool:
        """Returns whether the trial begins. What may pass by itself gets one plain retry first."""
        if not failure.may_be_the_tools:
            return False
        self._failures, self._failure = self._failures + 1, None
        is_due = not self._was_begun and (self._failures > 1 or not failure.is_transient)
        if is_due and request.tools and quirks.may_lack_tools(endpoint):
            self._failure, self._was_begun = failure, True
            self._would_prove_it = endpoint.knowledge.went_without_tools and not (
                endpoint.knowledge.has_called or is_about_one_tool(failure.said)
            )
        return self.is_on

    def answered(self, endpoint: Endpoint, request: ModelRequest) -> None:
        if request.tools:
            endpoint.knowledge.went_without_tools = self.is_on
        if self._failure and self._would_prove_it:
            endpoint.learn({"calls_tools": False}, self._failure.cause)
        elif self._failure:
            log.warning("%s answered only without tools. %s", endpoint.name, self._failure.cause)
