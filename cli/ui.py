"""`viewshift ui`."""

from typing import Annotated

import typer

from viewshift.benchmarks.planning.request import DEFAULT_OUT
from viewshift.cli import options as flag


def ui(
    out: flag.Out = DEFAULT_OUT,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 5000,
) -> None:
    """Bring MLflow up to date with OUT, and serve its UI until Ctrl-C."""
    from viewshift.benchmarks.storage.mlflow_server import serve

    serve(out, port)
