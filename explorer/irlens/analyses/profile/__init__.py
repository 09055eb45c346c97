"""Where a stage's time and memory go, once XLA has compiled it."""
