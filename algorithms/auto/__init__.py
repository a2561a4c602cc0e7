"""The default method, which has nothing to set."""
