"""The HTTP API below /v1, for the operator and the holders of keys."""
