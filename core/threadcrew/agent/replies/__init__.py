"""Reading what a model wrote. Pure functions from text to facts."""
