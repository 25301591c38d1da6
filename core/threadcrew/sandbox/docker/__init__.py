"""A sandbox in a container, on whichever engine the Docker command line would use."""
