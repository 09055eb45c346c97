"""What the explorer asks and does for experiments. All of it needs a kernel."""
