"""Users' own tables and arrays."""
