"""Which ops differentiate and batch, measured in the compiler at hand."""
