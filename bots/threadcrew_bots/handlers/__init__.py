"""Turns what people do on a platform into turns of the UserProxy."""
