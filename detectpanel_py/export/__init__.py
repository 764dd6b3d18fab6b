"""The output policy, and the files that a result is written to."""
