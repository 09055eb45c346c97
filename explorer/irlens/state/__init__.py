"""All that is known about one trace, and how that is opened and saved. `api` is its face."""
