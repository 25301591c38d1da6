"""Shows a conversation in a thread: what should stand there, and the calls that get it there."""
