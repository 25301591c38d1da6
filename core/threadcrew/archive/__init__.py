"""Export and import: a whole store as one file."""
