"""Everything needed to call one model."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field

from threadcrew.models.dialect import Dialect
from threadcrew.models.interface import ModelRequest
from threadcrew.models.patience import Pause
from threadcrew.models.profile import Claims, Knowledge, Profile
from threadcrew.models.transport import Transport
from threadcrew.settings import Settings

log = logging.getLogger(__name__)

KEY_SETTING = "THREADCREW_MODEL_API_KEY"
PLACEHOLDER_KEY = "none"
_LESSONS = {
    "window": "is given a window of {:,} tokens",
    "max_reply": "is asked for replies of at most {:,} tokens",
    "calls_tools": "is sent no tools",
    "sees_images": "is sent no pictures",
    "user_after_tool": "is sent no user's turn straight after a tool's result",
}


@dataclass(kw_only=True)
class Endpoint:
    name: str
    """As the operator wrote it."""
    transport: Transport = field(repr=False)
    knowledge: Knowledge
    first_token_timeout: float
    silence_timeout: float
    api_base: str | None = field(default=None, repr=False)
    api_key: str | None = field(default=None, repr=False)
    key_setting: str = KEY_SETTING
    """Where the key comes from, or should."""
    is_local: bool = False
    dialect: Dialect = field(default_factory=Dialect)
    cuts_prompts: bool = False
    """Its server shortens a prompt that does not fit, and says nothing."""
    adapted: Callable[[ModelRequest], ModelRequest] = lambda request: request
    pause: Pause = field(default_factory=Pause)
    refused_parameters: set[str] = field(default_factory=set)
    """Grows as the server turns optional parameters down, so that each costs one request."""

    @property
    def profile(self) -> Profile:
        return self.knowledge.profile

    def learn(self, claims: Claims, why: str) -> None:
        for part, value in self.knowledge.correct(claims).items():
            log.warning("From now on, %s %s. %s", self.name, _LESSONS[part].format(value), why)


def claims_in(settings: Settings) -> Claims:
    return {
        "window": settings.model_context_window,
        "calls_tools": settings.model_calls_tools,
        "sees_images": settings.model_sees_images,
    }
