"""Stages, diffs and findings as text and pictures."""
