"""The flags that the commands for a user's files share, declared and parsed once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Any, get_args

from viewshift.benchmarks.cli import own_options as own
from viewshift.datasets.user.options import ReadOptions, Roles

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
