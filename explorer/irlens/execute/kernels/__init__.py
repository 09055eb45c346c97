"""Run kernels and scalar code as they are written, by Enzyme's JIT, and not by raising them."""
