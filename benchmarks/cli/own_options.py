"""The options that say how to read a user's files and what their columns are for."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from viewshift.datasets.user.options import ReadOptions, Roles
from viewshift.errors import InputError

Source = Annotated[Path, Argument(help="The labelled table: CSV, TSV, Excel, Parquet, NPZ or MAT.")]
Target = Annotated[Path, Argument(help="The table to adapt to. It needs no labels.")]
Label = Annotated[str, Option("--label", help="The column that holds the classes.")]
Views = Annotated[
    list[str] | None,
    Option("--view", help="NAME=COLUMNS, with names and globs: air='pm_*,ozone'. May be repeated."),
]
Categories = Annotated[
    list[str] | None, Option("--category", help="Columns to read as categories, such as codes.")
]
Ignore = Annotated[list[str] | None, Option("--ignore", help="Columns to leave out.")]
Gaps = Annotated[
    list[str] | None,
    Option("--gap", help="A value that marks a gap, in place of NA, NULL and the like in text."),
]
Scale = Annotated[
    str, Option("--scale", help="Whose statistics scale numbers: source, per-domain or none.")
]
Sep = Annotated[list[str] | None, Option("--sep", help="The separator: a character, or tab.")]
Decimal = Annotated[list[str] | None, Option("--decimal", help="The decimal mark: . or ,")]
Encoding = Annotated[list[str] | None, Option("--encoding", help="If the text is not UTF-8.")]
SkipRows = Annotated[list[int] | None, Option("--skip-rows", help="Rows above the header.")]
Sheet = Annotated[list[str] | None, Option("--sheet", help="The sheet of a workbook.")]


def make_roles(
    label: str,
    views: list[str] | None,
    categories: list[str] | None,
    ignore: list[str] | None,
    gaps: list[str] | None,
) -> Roles:
    columns: dict[str, list[str]] = {}
    for view in views or ():
        name, _, patterns = (part.strip() for part in view.partition("="))
        if not (name and patterns):
            raise InputError(f"--view takes the form air='pm_*,ozone', not {view!r}.")
        columns.setdefault(name, []).append(patterns)
    return Roles(label, columns, list(categories or ()), list(ignore or ()), gaps or None)


def make_readings(n_files: int, **given: list[Any] | None) -> list[ReadOptions]:
    """An option given once holds for every file. Given twice, the first is the source's."""
    options = {name: values for name, values in given.items() if values}
    for name, values in options.items():
        if len(values) > n_files:
            raise InputError(f"Give --{name.replace('_', '-')} at most once for each file.")
    return [
        ReadOptions(**{name: values[file % len(values)] for name, values in options.items()})
        for file in range(n_files)
    ]
