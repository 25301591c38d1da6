"""The HTTP API, the widget's routes and the console. The routes are public, and no Python name."""

from threadcrew_web.server import serve as serve  # The entry point.
