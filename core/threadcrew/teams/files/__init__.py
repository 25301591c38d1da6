"""Team files: YAML in, and out a self-contained Team or every mistake with its line."""

from threadcrew.teams.files.loading import load_team

__all__ = ["load_team"]
