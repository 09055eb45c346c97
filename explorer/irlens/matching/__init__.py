"""Which op of one module is which op of another: matching, diff and lineage."""
