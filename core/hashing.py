"""Naming something by a hash of the text that describes it."""

import hashlib


def short_hash(text: str, length: int = 16) -> str:
    """The first hexadecimal digits of its SHA-256. Stored results and caches hold these."""
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:length]
