"""What people send, and whether they may: from a message or a click to events."""
