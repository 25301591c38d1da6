"""Describes uploads for the agents. It is copied into a sandbox and only ever runs there.

So it imports nothing from Threadcrew, and may import what the sandbox has.
"""
