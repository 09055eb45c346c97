"""Processes, their limits, and work in the background. It knows no compiler."""
