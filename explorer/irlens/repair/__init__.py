"""From a fault to a verified gradient: the smallest changes that remove each fault in turn."""
