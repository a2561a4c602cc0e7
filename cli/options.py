"""Options that several commands share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, is_dataclass
from enum import StrEnum
from functools import wraps
from inspect import Parameter, Signature, signature
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from viewshift.arguments import DEFAULT_OUT, DEFAULT_SEEDS, MAX_SEEDS
from viewshift.metrics import METRICS
from viewshift.selection.names import MAX_TRIALS, RULES


class OutputFormat(StrEnum):
    MD = "md"
    LATEX = "latex"
    CSV = "csv"
    HTML = "html"


Suites = Annotated[list[str] | None, Argument(help="Names from `viewshift list`, or TOML files.")]
Tasks = Annotated[str | None, Option(help="Comma-separated names or globs, such as 'C->A,*@1h'.")]
Seeds = Annotated[int, Option(min=1, max=MAX_SEEDS, help="How many seeds to run.")]
Sets = Annotated[
    list[str] | None,
    Option("--set", help="Change a method or a suite, as in dlrc.n_layers=3. May be repeated."),
]
Jobs = Annotated[int | None, Option(min=1, help="Worker processes.", show_default="one per core")]
Device = Annotated[str, Option(help="For torch methods and encoders: cpu or cuda.")]
Select = Annotated[
    str | None, Option(help=f"Choose each method's settings by: {', '.join(RULES)}.")
]
Metric = Annotated[
    str | None,
    Option(help=f"Show and rank by: {', '.join(METRICS)}.", show_default="each suite's own"),
]
Baselines = Annotated[
    str | None,
    Option(help="Stored results to rank beside these: published, or a results folder or export."),
]
Out = Annotated[Path, Option(help="The folder that holds the results.")]
Format = Annotated[
    OutputFormat, Option("--format", help="Tables go to standard output; html to OUT/report.html.")
]
Command = Callable[..., None]


@dataclass(frozen=True)
class CellFlags:
    """Which cells to run, as keywords of `benchmarks.run`."""

    methods: Annotated[
        str | None,
        Option(
            help="Comma-separated names, groups (controls, core, paper, all) or "
            "package.module:Class.",
            show_default="core; with --baselines, none",
        ),
    ] = None
    seeds: Annotated[
        int | None,
        Option(
            min=1,
            max=MAX_SEEDS,
            help="How many seeds to run.",
            show_default=f"{DEFAULT_SEEDS}; with --baselines, theirs",
        ),
    ] = None
    set: Sets = None
    grid: Annotated[
        list[str] | None,
        Option(help="Values to try, as in tca.n_components=10,20. Every combination is run."),
    ] = None
    select: Select = None
    trials: Annotated[
        int | None,
        Option(min=1, max=MAX_TRIALS, help="How many settings of each method to try, at random."),
    ] = None
    metric: Metric = None
    baselines: Baselines = None
    device: Device = "cpu"


@dataclass(frozen=True)
class WorkerFlags:
    """Where and how they run, as keywords of `benchmarks.run` and of `Options`."""

    jobs: Jobs = None
    scheduler: Annotated[str | None, Option(help="Run on the dask scheduler at this address.")] = (
        None
    )
    timeout: Annotated[
        float | None, Option(min=0.001, help="Fail a cell after this many seconds.")
    ] = None
    out: Out = DEFAULT_OUT


def takes_flags(only: Sequence[str] = ()) -> Callable[[Command], Command]:
    """Turn each of a command's dataclass parameters into a flag for every field, or `only` some."""

    def decorate(command: Command) -> Command:
        own = signature(command).parameters
        groups: dict[str, Any] = {
            name: each.annotation for name, each in own.items() if is_dataclass(each.annotation)
        }
        flags = {name: [each] for name, each in own.items()}
        for name, group in groups.items():
            declared = signature(group).parameters.values()
            flags[name] = [each for each in declared if not only or each.name in only]

        @wraps(command)
        def with_flags(**given: Any) -> None:
            for name, group in groups.items():
                given[name] = group(**{flag.name: given.pop(flag.name) for flag in flags[name]})
            command(**given)

        # Typer reads a command's options from its signature and annotations.
        parameters = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in chain(*flags.values())]
        with_flags.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        with_flags.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_flags

    return decorate
