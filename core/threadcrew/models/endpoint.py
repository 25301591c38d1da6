"""Everything needed to call one model."""

from dataclasses import dataclass, field

from threadcrew.models.dialect import Dialect
from threadcrew.models.profile import SMALL_WINDOW, Profile
from threadcrew.models.transport import Transport

DEFAULT_CONTEXT_WINDOW = 8192
KEY_SETTING = "THREADCREW_MODEL_API_KEY"
PLACEHOLDER_KEY = "none"


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    name: str
    """As the operator wrote it."""
    transport: Transport = field(repr=False)
    context_window: int
    first_token_timeout: float
    silence_timeout: float
    api_base: str | None = field(default=None, repr=False)
    api_key: str | None = field(default=None, repr=False)
    key_setting: str = KEY_SETTING
    """Where the key comes from, or should."""
    is_local: bool = False
    dialect: Dialect = field(default_factory=Dialect)
    calls_tools: bool = False
    sees_images: bool = False
    reasons: bool = False
    caches: bool = False
    max_output_tokens: int | None = None
    refused_parameters: set[str] = field(default_factory=set)
    """Grows as the server turns optional parameters down, so that each costs one request."""

    @property
    def profile(self) -> Profile:
        is_small = self.context_window <= SMALL_WINDOW
        return Profile(
            window=self.context_window,
            max_reply=self.max_output_tokens,
            takes_actions=self.calls_tools and not is_small,
            sees_images=self.sees_images,
            reasons=self.reasons,
            caches=self.caches,
            is_small=is_small,
        )
