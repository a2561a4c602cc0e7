"""The options that say how to read a user's files and what their columns are for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Argument, Option

from viewshift.datasets.tables.options import ColumnSpec, ReadOptions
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
Scale = Annotated[
    str,
    Option(
        "--scale",
        help="Whose statistics scale numbers: source, per-domain or none. "
        "auto leaves it to a method that chooses, and is source for the others.",
    ),
]


# The fields of `FileFlags` that say how to read a file. Each may be given once for every file.
PER_FILE = ("sep", "decimal", "encoding", "skip_rows", "sheet", "names", "read_as")
READING = (*PER_FILE, "no_header")

Command = Callable[..., None]


@dataclass(frozen=True)
class FileFlags:
    """Each field is a flag of the commands that `takes_flags` gives it to."""

    sources: Annotated[
        list[Path] | None, Option("--source", help="A further labelled table. May be repeated.")
    ] = None
    domain_column: Annotated[
        str | None, Option("--domain-column", help="The column that divides one file into domains.")
    ] = None
    target_domain: Annotated[
        str | None, Option("--target-domain", help="Its value in the target. The rest are sources.")
    ] = None
    views: Annotated[
        list[str] | None,
        Option(
            "--view", help="NAME=COLUMNS, with names and globs: air='pm_*,ozone'. May be repeated."
        ),
    ] = None
    categories: Annotated[
        list[str] | None, Option("--category", help="Columns to read as categories, such as codes.")
    ] = None
    ignore: Annotated[list[str] | None, Option("--ignore", help="Columns to leave out.")] = None
    gaps: Annotated[
        list[str] | None,
        Option(
            "--gap", help="What marks a missing value, in place of NA, NULL and the like in text."
        ),
    ] = None
    unlabelled: Annotated[
        list[str] | None, Option("--unlabelled", help="A label that means no label, such as -1.")
    ] = None
    class_order: Annotated[
        str | None, Option("--class-order", help="Every class, lowest first: low,medium,high.")
    ] = None
    text: Annotated[
        list[str] | None, Option("--text", help="Columns of free text; each is a view.")
    ] = None
    image: Annotated[
        str | None, Option("--image", help="A column of paths to images, relative to the table.")
    ] = None
    text_encoder: Annotated[
        str | None,
        Option(
            "--text-encoder",
            help="sentences (downloaded once), tfidf (no download), or both between commas.",
            show_default="sentences",
        ),
    ] = None
    backbones: Annotated[
        str | None,
        Option(
            "--backbones",
            help="The networks that turn images into views, between commas.",
            show_default="resnet18,resnet50,dinov2",
        ),
    ] = None
    sep: Annotated[
        list[str] | None, Option("--sep", help="The separator: a character, or tab.")
    ] = None
    decimal: Annotated[list[str] | None, Option("--decimal", help="The decimal mark: . or ,")] = (
        None
    )
    encoding: Annotated[
        list[str] | None, Option("--encoding", help="If the text is not UTF-8.")
    ] = None
    skip_rows: Annotated[list[int] | None, Option("--skip-rows", help="Rows above the header.")] = (
        None
    )
    sheet: Annotated[list[str] | None, Option("--sheet", help="The sheet of a workbook.")] = None
    no_header: Annotated[
        bool, Option("--no-header", help="The first row is data. Columns are named 0, 1, 2, ...")
    ] = False
    names: Annotated[
        list[str] | None,
        Option("--names", help="The columns of a file with no header: age,sex,..."),
    ] = None
    read_as: Annotated[
        list[str] | None, Option("--read-as", help="csv, arff or svmlight, whatever the suffix.")
    ] = None

    def spec(self, label: str | None) -> ColumnSpec:
        columns: dict[str, list[str]] = {}
        for view in self.views or ():
            name, _, patterns = (part.strip() for part in view.partition("="))
            if not (name and patterns):
                raise InputError(f"--view takes the form air='pm_*,ozone', not {view!r}.")
            columns.setdefault(name, []).append(patterns)
        return ColumnSpec(
            label, columns, self.categories or [], self.ignore or [], self.gaps or None,
            self.unlabelled or (), self.class_order or (), self.text or (), self.image,
            self.text_encoder, self.backbones,
        )  # fmt: skip

    def readings(self, n_files: int) -> list[ReadOptions]:
        """An option given once holds for every file. Given twice, the first is the source's."""
        options = {name: values for name in PER_FILE if (values := getattr(self, name))}
        for name, values in options.items():
            if len(values) > n_files:
                raise InputError(f"Give --{name.replace('_', '-')} at most once for each file.")
        return [
            ReadOptions(
                no_header=self.no_header,
                **{name: values[file % len(values)] for name, values in options.items()},
            )
            for file in range(n_files)
        ]

    def domains(self) -> dict[str, Any]:
        """The keywords that say which rows are the sources' and which the target's."""
        divided_by = {"domain_column": self.domain_column, "target_domain": self.target_domain}
        return {"sources": self.sources or (), **divided_by}

    def keywords(self, label: str | None) -> dict[str, Any]:
        """As `fit_predictor` and `measure_shift` take them."""
        return vars(self.spec(label)) | {"reading": tuple(self.readings(2))} | self.domains()

    def files(self, source: Path, target: Path | None) -> list[Path]:
        return [source, *(self.sources or ()), target or source]

    def by_flag(self) -> dict[str, Any]:
        """Each value under its flag's name, without the dashes."""
        # In `Annotated`, Typer's `Option` keeps the flag's name as its `default`.
        options = {field.name: get_args(field.type)[1] for field in fields(self)}
        return {options[name].default[2:]: value for name, value in vars(self).items()}


def takes_flags(only: Sequence[str] = ()) -> Callable[[Command], Command]:
    """Give a command the flags of `FileFlags`, or `only` some, together as its `flags`."""
    declared = signature(FileFlags).parameters
    added = {name: each for name, each in declared.items() if not only or name in only}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_flags(**given: Any) -> None:
            flags = FileFlags(**{name: given.pop(name) for name in added})
            command(**given, flags=flags)

        # Typer reads a command's options from its signature and annotations.
        own = [each for each in signature(command).parameters.values() if each.name != "flags"]
        parameters = [*own, *added.values()]
        with_flags.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        with_flags.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_flags

    return decorate
