"""Private messages for whoever a run waits for, so that nobody has to watch its thread."""
