"""The operator's console at /console: its sign-in, and the routes that its pages call."""
