"""What a user says about their files: how to read them, and what their columns are for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from viewshift.errors import InputError

PER_FILE = "(if two files differ, give it twice: source, then target)"
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    """How to read one file. An option that does not apply to the file's format is ignored."""

    sep: str | None = None
    """One character, "tab" or "space". By default, found in the header."""
    decimal: str | None = None
    """ "." or ",". By default, what the file's own numbers prove."""
    encoding: str = "utf-8"
    skip_rows: int = 0
    """Rows above the header."""
    sheet: str | None = None

    def __post_init__(self) -> None:
        separator = self.separator
        if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
            raise InputError(f"--sep must be one character, 'tab' or 'space', not {self.sep!r}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal must be '.' or ',', not {self.decimal!r}.")
        if self.skip_rows < 0:
            raise InputError(f"--skip-rows must be 0 or more, not {self.skip_rows}.")
        try:
            "".encode(self.encoding)
        except (LookupError, ValueError):
            raise InputError(
                f"There is no encoding {self.encoding!r}; usual values of --encoding are "
                "utf-8, utf-16, cp1252 and gb18030."
            ) from None

    @property
    def separator(self) -> str | None:
        return None if self.sep is None else SEPARATOR_NAMES.get(self.sep, self.sep)


@dataclass(frozen=True)
class Roles:
    """What the columns are for. Columns are given by names and globs."""

    label: str
    views: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By default, one view of every usable column."""
    categories: Sequence[str] = ()
    """Columns to read as categories, whatever they hold."""
    ignore: Sequence[str] = ()
    gaps: Sequence[str] | None = None
    """The values that mark a gap, beside an empty cell. None means the usual words."""
