"""What a team is, and the files that define one."""
