"""The form for pasted IR."""
