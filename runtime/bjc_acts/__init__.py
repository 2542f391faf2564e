"""What a coding agent's call did: the commands that it ran, and the files that it read, wrote and deleted."""
