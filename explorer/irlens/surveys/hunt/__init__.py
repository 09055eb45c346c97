"""Look for faults of the compilers in programs that are made up for it."""
