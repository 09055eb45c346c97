"""The tables of op coverage and of pipeline variants."""
