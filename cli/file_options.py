"""The options that say how to read a user's files and what their columns are for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Argument, Option

from viewshift.cli import file_options as own
from viewshift.datasets.tables.options import ReadOptions, Roles
from viewshift.errors import InputError

Source = Annotated[
    Path,
    Argument(
        help="The labelled table (CSV, Excel, Parquet, ARFF, svmlight, NPZ or MAT), "
        "or a folder of images with a subfolder per class."
    ),
]
# These two have factories for defaults, as they come before parameters that have none.
Target = Annotated[
    Path | None,
    Argument(
        help="The rows to adapt to. They need no labels. Leave it out with --domain-column.",
        default_factory=lambda: None,
        show_default=False,
    ),
]
Label = Annotated[
    str,
    Option(
        "--label",
        help="The column that holds the classes: its name, or its position (0 first, -1 last).",
        default_factory=lambda: "label",
        show_default="label",
    ),
]
Sources = Annotated[
    list[Path] | None, Option("--source", help="A further labelled table. May be repeated.")
]
DomainColumn = Annotated[
    str | None, Option("--domain-column", help="The column that divides one file into domains.")
]
TargetDomain = Annotated[
    str | None, Option("--target-domain", help="Its value in the target. The rest are sources.")
]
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
    Option("--gap", help="What marks a missing value, in place of NA, NULL and the like in text."),
]
Unlabelled = Annotated[
    list[str] | None, Option("--unlabelled", help="A label that means no label, such as -1.")
]
ClassOrder = Annotated[
    str | None, Option("--class-order", help="Every class, lowest first: low,medium,high.")
]
Text = Annotated[list[str] | None, Option("--text", help="Columns of free text; each is a view.")]
TextEncoder = Annotated[
    str | None,
    Option(
        "--text-encoder",
        help="sentences (downloaded once), tfidf (no download), or both between commas.",
        show_default="sentences",
    ),
]
Image = Annotated[
    str | None, Option("--image", help="A column of paths to images, relative to the table.")
]
Backbones = Annotated[
    str | None,
    Option(
        "--backbones",
        help="The networks that turn images into views, between commas.",
        show_default="resnet18,resnet50,dinov2",
    ),
]
Scale = Annotated[
    str,
    Option(
        "--scale",
        help="Whose statistics scale numbers: source, per-domain or none. "
        "auto leaves it to a method that chooses, and is source for the others.",
    ),
]
Sep = Annotated[list[str] | None, Option("--sep", help="The separator: a character, or tab.")]
Decimal = Annotated[list[str] | None, Option("--decimal", help="The decimal mark: . or ,")]
Encoding = Annotated[list[str] | None, Option("--encoding", help="If the text is not UTF-8.")]
SkipRows = Annotated[list[int] | None, Option("--skip-rows", help="Rows above the header.")]
Sheet = Annotated[list[str] | None, Option("--sheet", help="The sheet of a workbook.")]
NoHeader = Annotated[
    bool, Option("--no-header", help="The first row is data. Columns are named 0, 1, 2, ...")
]
Names = Annotated[
    list[str] | None, Option("--names", help="The columns of a file with no header: age,sex,...")
]
ReadAs = Annotated[
    list[str] | None, Option("--read-as", help="csv, arff or svmlight, whatever the suffix.")
]


def make_roles(
    label: str | None,
    views: list[str] | None,
    categories: list[str] | None,
    ignore: list[str] | None,
    gaps: list[str] | None,
    unlabelled: list[str] | None = None,
    class_order: str | None = None,
    text: list[str] | None = None,
    image: str | None = None,
    text_encoder: str | None = None,
    backbones: str | None = None,
) -> Roles:
    columns: dict[str, list[str]] = {}
    for view in views or ():
        name, _, patterns = (part.strip() for part in view.partition("="))
        if not (name and patterns):
            raise InputError(f"--view takes the form air='pm_*,ozone', not {view!r}.")
        columns.setdefault(name, []).append(patterns)
    return Roles(
        label, columns, list(categories or ()), list(ignore or ()), gaps or None,
        unlabelled or (), class_order or (), text or (), image, text_encoder, backbones,
    )  # fmt: skip


def make_readings(
    n_files: int, no_header: bool = False, **given: list[Any] | None
) -> list[ReadOptions]:
    """An option given once holds for every file. Given twice, the first is the source's."""
    options = {name: values for name, values in given.items() if values}
    for name, values in options.items():
        if len(values) > n_files:
            raise InputError(f"Give --{name.replace('_', '-')} at most once for each file.")
    return [
        ReadOptions(
            no_header=no_header,
            **{name: values[file % len(values)] for name, values in options.items()},
        )
        for file in range(n_files)
    ]


# A program may call a command with its arguments by position. So each command lists these groups
# in the order in which it has always taken them.
COLUMNS = ("views", "categories", "ignore", "gaps")
DOMAINS = ("sources", "domain_column", "target_domain")
CONTENTS = ("unlabelled", "class_order", "text", "image", "text_encoder", "backbones")
NOTATION = ("sep", "decimal", "encoding", "skip_rows", "sheet")
LAYOUT = ("no_header", "names", "read_as")

Command = Callable[..., None]


@dataclass(frozen=True)
class FileFlags:
    """What was given on the command line."""

    sources: own.Sources = None
    domain_column: own.DomainColumn = None
    target_domain: own.TargetDomain = None
    views: own.Views = None
    categories: own.Categories = None
    ignore: own.Ignore = None
    gaps: own.Gaps = None
    unlabelled: own.Unlabelled = None
    class_order: own.ClassOrder = None
    text: own.Text = None
    image: own.Image = None
    text_encoder: own.TextEncoder = None
    backbones: own.Backbones = None
    sep: own.Sep = None
    decimal: own.Decimal = None
    encoding: own.Encoding = None
    skip_rows: own.SkipRows = None
    sheet: own.Sheet = None
    no_header: own.NoHeader = False
    names: own.Names = None
    read_as: own.ReadAs = None

    def roles(self, label: str | None) -> Roles:
        return own.make_roles(label, **self._among(COLUMNS + CONTENTS))

    def readings(self, n_files: int) -> list[ReadOptions]:
        return own.make_readings(n_files, **self._among(NOTATION + LAYOUT))

    def domains(self) -> dict[str, Any]:
        """The keywords that say which rows are the sources' and which the target's."""
        return self._among(DOMAINS) | {"sources": self.sources or ()}

    def keywords(self, label: str | None) -> dict[str, Any]:
        """As `fit_predictor` and `measure_shift` take them."""
        return vars(self.roles(label)) | {"reading": tuple(self.readings(2))} | self.domains()

    def files(self, source: Path, target: Path | None) -> list[Path]:
        return [source, *(self.sources or ()), target or source]

    def by_flag(self) -> dict[str, Any]:
        """Each value under its flag's name, without the dashes."""
        # In `Annotated`, Typer's `Option` keeps the flag's name as its `default`.
        options = {field.name: get_args(field.type)[1] for field in fields(self)}
        return {options[name].default[2:]: value for name, value in vars(self).items()}

    def _among(self, names: Sequence[str]) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}


def takes_flags(**after: Sequence[str]) -> Callable[[Command], Command]:
    """Give a command these flags, each group after the parameter of its own that is named.

    It gets them together, as its keyword `flags`.
    """
    declared = signature(FileFlags).parameters

    def decorate(command: Command) -> Command:
        parameters = []
        for name, parameter in signature(command).parameters.items():
            if name != "flags":
                parameters += [parameter, *(declared[flag] for flag in after.get(name, ()))]
        whole = signature(command).replace(parameters=parameters)

        @wraps(command)
        def with_flags(*arguments: Any, **keywords: Any) -> None:
            given = whole.bind(*arguments, **keywords).arguments
            flags = FileFlags(**{name: given.pop(name) for name in declared if name in given})
            command(**given, flags=flags)

        with_flags.__signature__ = whole  # type: ignore[attr-defined]
        with_flags.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_flags

    return decorate
