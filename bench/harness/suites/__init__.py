"""One module for each suite. Its `run` prints its tables."""
