"""What runs inside a sandbox. It is copied there whole, and uses only the standard library."""
