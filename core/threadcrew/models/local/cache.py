"""Where a hub model is kept on this machine."""

from dataclasses import dataclass
from pathlib import Path

from threadcrew.models.local.quantisation import starts_a_model


@dataclass(frozen=True)
class HubModel:
    repository: str
    quantisation: str | None = None

    def folder(self, cache_dir: Path) -> Path:
        parts = [*self.repository.split("/"), *filter(None, [self.quantisation])]
        return cache_dir / "models" / "--".join(parts)

    def cached(self, cache_dir: Path) -> Path | None:
        """A model's first file is put in place last, so finding it means finding the whole."""
        files = self.folder(cache_dir).glob("*.gguf")
        return next((file for file in files if starts_a_model(file.name)), None)
