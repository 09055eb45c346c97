"""Tables over many runs: of pipelines that are timed, and of ops that are probed."""
