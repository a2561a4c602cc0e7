"""Microsoft Research's urban air data."""
