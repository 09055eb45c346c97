"""Facts about ops that are no faults: kernels, shardings, where derivatives flow."""
