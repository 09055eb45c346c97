"""What running the stages shows."""
