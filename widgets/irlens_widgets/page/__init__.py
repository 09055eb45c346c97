"""The explorer as one offline page."""
