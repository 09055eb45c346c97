"""A NaN or an infinity in a result: where it begins, its cause, and what removes it."""
