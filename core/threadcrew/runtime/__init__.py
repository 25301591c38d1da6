"""Carries conversations out: the log, the runner and the effects of each step."""
