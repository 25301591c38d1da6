"""A sandbox for Linux that needs no engine: namespaces, set up by `bwrap`."""
