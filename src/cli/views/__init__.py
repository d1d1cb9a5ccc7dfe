"""The terminal output of the commands, one module for each."""
