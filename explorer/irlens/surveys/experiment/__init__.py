"""What if? Edited stages, other passes, other releases, and how two runs differ."""
