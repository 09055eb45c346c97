"""Read a paste that holds an error message and no module."""
