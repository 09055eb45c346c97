"""Many runs set side by side: op coverage, timings, experiments and releases."""
