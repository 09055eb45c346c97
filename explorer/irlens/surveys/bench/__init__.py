"""Compare pipelines by what they make of one program."""
