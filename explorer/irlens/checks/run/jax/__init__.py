"""The checks of a traced function that need JAX itself, or Enzyme-JAX's route through it."""
