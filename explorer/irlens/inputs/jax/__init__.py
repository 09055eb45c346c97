"""From a JAX function and its arguments to a Program."""
