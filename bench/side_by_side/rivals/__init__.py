"""The other contenders. They import nothing of Threadcrew's, so they run in any environment."""
