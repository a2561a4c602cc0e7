"""Tables: what goes in them, and how they are written."""
