"""The typed questions that a front end asks, and the tasks that it starts."""
