"""The public `Crew`, and the parts that it puts together in one process."""
