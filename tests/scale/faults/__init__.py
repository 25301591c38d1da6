"""The fault run: real processes serve real conversations while they are killed and paused.

`tests/scale/test_fault_run.py` makes a short one, and `bench/fault_run.py` a long one.
"""
