"""From a run to its Findings."""
