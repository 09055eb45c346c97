"""The public objects, each a thin face of the layers below."""
