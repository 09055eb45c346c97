"""Other ways to compute the final stage's results, one to a file."""
