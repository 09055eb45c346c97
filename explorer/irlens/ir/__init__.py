"""MLIR in general: its text, reading an op table, and editing a draft."""
