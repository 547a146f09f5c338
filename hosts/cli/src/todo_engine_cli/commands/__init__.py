"""One module for each command, and one that makes a command of every operation."""
