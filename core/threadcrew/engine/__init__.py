"""Drives logs forward: the runner, its workers, and how they share the work."""
