"""Follow one fault: bisect it, reduce it, and find a way around it."""
