"""A table as plain text and a few marks. Only `formats` and the page know any markup."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

ABSENT = "–"


@dataclass(frozen=True)
class Text:
    text: str
    bold: bool = False
    marks: tuple[int, ...] = ()
    """The numbers of its footnotes."""


@dataclass
class Notes:
    """What stands under a table: numbered footnotes, then remarks on the whole of it."""

    footnotes: dict[str, int] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    def mark(self, *footnotes: str) -> tuple[int, ...]:
        numbers = {self.footnotes.setdefault(text, len(self.footnotes) + 1) for text in footnotes}
        return tuple(sorted(numbers))

    def remark(self, *remarks: str) -> None:
        self.remarks += [text for text in dict.fromkeys(remarks) if text not in self.remarks]

    def lines(self) -> list[str]:
        return [*(f"[{number}] {text}" for text, number in self.footnotes.items()), *self.remarks]


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[Text]
    rows: Sequence[Sequence[Text]]
    notes: Notes = field(default_factory=Notes)
    groups: Sequence[Text] = ()
    """If given, a heading over each column; equal neighbours are joined."""
    prose: bool = False
    """Its cells are words, which read better from the left."""

    def spans(self) -> list[tuple[Text, int]]:
        return [(group, len(list(run))) for group, run in groupby(self.groups)]

    def transposed(self, corner: str) -> "Table":
        header, *rows = zip(self.header, *self.rows, strict=True)
        return Table(self.title, [Text(corner), *header[1:]], rows, self.notes)


def texts(*values: object) -> list[Text]:
    return [Text(str(value)) for value in values]


def signed(value: float) -> str:
    return f"{value:+z.1f}"


def interval_text(interval: tuple[float, float]) -> str:
    return f"[{signed(interval[0])}, {signed(interval[1])}]"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
