"""How each step is carried out. Everything impure about a run is in this package."""
