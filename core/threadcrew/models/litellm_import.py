"""litellm takes seconds to import, and by default prints, reads `.env` and fetches catalogues."""

import functools
import logging
import os
import warnings
from typing import Any

ENVIRONMENT = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_MODE": "PRODUCTION",
}


@functools.cache
def load_litellm() -> Any:
    """Blocks the first time, so make the first call off the event loop."""
    for name, value in ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    # Its log quotes what providers answer, and they echo keys.
    logging.getLogger("LiteLLM").disabled = True
    # pydantic would print this about litellm's own types, during a first call.
    warnings.filterwarnings("ignore", r"Items? .* using the `ReadOnly` qualifier")
    import litellm

    litellm.suppress_debug_info = True
    _finish_lazy_imports(litellm)
    return litellm


def _finish_lazy_imports(litellm: Any) -> None:
    """A rehearsal, which sends nothing, so that the first real call does not stall the loop."""
    import openai.resources.chat  # noqa: F401

    messages = [{"role": "user", "content": "Hello"}]
    list(litellm.completion("openai/rehearsal", messages, stream=True, mock_response="Hi"))
