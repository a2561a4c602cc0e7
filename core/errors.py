"""The errors that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class ViewshiftError(Exception):
    """A fault whose message says what is wrong and what to do; shown without a traceback."""


class InputError(ViewshiftError, ValueError):
    """A file, argument or array cannot be used as given."""


class DataUnavailableError(ViewshiftError):
    """A benchmark file cannot be had, or is damaged."""


class NotApplicableError(ViewshiftError):
    """A method cannot run on this task. The harness skips the cell and keeps the reason."""


class DomainWarning(UserWarning):
    """Rows of one domain seem to have been prepared or scored as if they were the other's."""


def nearest_match(name: str, known: Iterable[str]) -> str:
    """A sentence offering the known name that is spelt most like `name`, or else listing them."""
    names = list(known)
    if close := get_close_matches(name, names, n=1):
        return f"Did you mean {close[0]!r}?"
    shown = ", ".join(names[:40]) + (", ..." if len(names) > 40 else "")
    return f"Choose from: {shown}." if names else "There are none to choose from."


def install_advice(extra: str) -> str:
    """A sentence that says how to install an extra, such as "images", to end an error message.

    No package index has viewshift, so the command names the clone rather than the project.
    """
    return f'Install the {extra} extra: in your clone of viewshift, run pip install ".[{extra}]".'
