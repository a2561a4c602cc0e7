"""Statistics, tables and figures, made from a results table."""
