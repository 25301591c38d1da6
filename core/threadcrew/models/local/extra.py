"""Whether the packages that a local model needs are installed."""

from importlib.util import find_spec

from threadcrew.models.interface import ModelError

PACKAGES = ("xllamacpp", "gguf", "huggingface_hub", "numpy")


def require_local_extra() -> None:
    if missing := [package for package in PACKAGES if find_spec(package) is None]:
        raise ModelError(
            f"A local model needs the `local` extra ({', '.join(missing)} not found). Install "
            "Threadcrew again as threadcrew[local], or set THREADCREW_MODEL to a hosted model."
        )
