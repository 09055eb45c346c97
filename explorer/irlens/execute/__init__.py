"""Run a stage: its arguments, its values, and whether two results are close."""
