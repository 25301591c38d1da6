"""Runs a team over a file of tasks, and scores it by tests that its agents never see."""
