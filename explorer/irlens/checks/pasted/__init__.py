"""The findings of an error message that was pasted with no module."""
