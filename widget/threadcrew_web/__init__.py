"""Threadcrew on the web: the HTTP API, the widget's routes and the demo page."""

from threadcrew_web.app import create_app
from threadcrew_web.server import serve

__all__ = ["create_app", "serve"]
