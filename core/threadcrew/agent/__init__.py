"""What a model is shown, what it may do, and what it said."""
