"""What to try for a fault. `catalogue` lists them all."""
