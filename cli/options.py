"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from viewshift.arguments import MAX_SEEDS
from viewshift.selection.names import RULES


class OutputFormat(StrEnum):
    MD = "md"
    LATEX = "latex"
    CSV = "csv"
    HTML = "html"


Suites = Annotated[list[str] | None, Argument(help="Names from `viewshift list`, or TOML files.")]
Methods = Annotated[
    str,
    Option(
        "--methods",
        help="Comma-separated names, groups (controls, core, paper, all) or package.module:Class.",
    ),
]
Tasks = Annotated[
    str | None, Option("--tasks", help="Comma-separated names or globs, such as 'C->A,*@1h'.")
]
Seeds = Annotated[int, Option("--seeds", min=1, max=MAX_SEEDS, help="How many seeds to run.")]
Sets = Annotated[
    list[str] | None,
    Option("--set", help="Change a method or a suite, as in dlrc.n_layers=3. May be repeated."),
]
Grids = Annotated[
    list[str] | None,
    Option("--grid", help="Values to try, as in tca.n_components=10,20. Every combination is run."),
]
Jobs = Annotated[
    int | None, Option("--jobs", min=1, help="Worker processes.", show_default="one per core")
]
Device = Annotated[str, Option("--device", help="For torch methods and encoders: cpu or cuda.")]
Scheduler = Annotated[
    str | None, Option("--scheduler", help="Run on the dask scheduler at this address.")
]
Select = Annotated[
    str | None, Option("--select", help=f"Choose each method's settings by: {', '.join(RULES)}.")
]
Timeout = Annotated[
    float | None, Option("--timeout", min=0.001, help="Fail a cell after this many seconds.")
]
Out = Annotated[Path, Option("--out", help="The folder that holds the results.")]
Format = Annotated[
    OutputFormat, Option("--format", help="Tables go to standard output; html to OUT/report.html.")
]
