"""One method on a user's tables: choosing, fitting and calibrating it, and how far to trust it."""
