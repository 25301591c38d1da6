"""Callers and what they may use: keys, the admin token, grants and quotas."""
