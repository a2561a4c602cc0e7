"""Lists of names, as messages show them."""

from collections.abc import Iterable


def first_few(items: Iterable[str], most: int = 12) -> str:
    """The first items with commas between, and how many more there are."""
    names = list(items)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")
