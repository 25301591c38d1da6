"""Measurements, run from the repository's root as `python -m bench.NAME`.

docs/performance.md holds their methods and results. Each exits 1 if it misses its target.
"""
