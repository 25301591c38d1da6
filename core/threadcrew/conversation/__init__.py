"""A conversation as data: its events, the state they fold into, and the step that follows."""
