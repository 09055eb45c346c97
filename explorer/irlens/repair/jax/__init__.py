"""The parts of repair that need JAX, which is imported only when one of them is."""
