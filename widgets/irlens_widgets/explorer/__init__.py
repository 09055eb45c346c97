"""The explorer of one trace."""
