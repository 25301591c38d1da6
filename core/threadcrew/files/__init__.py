"""Uploads and the workspace."""
