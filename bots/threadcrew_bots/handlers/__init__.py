"""Turns what people do on a platform into calls on the core."""
