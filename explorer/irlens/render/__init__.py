"""Stages, diffs and findings as text, HTML and pictures, and the overlays on them."""
