"""The two papers' own suites, which `viewshift reproduce` runs."""

import tomllib
from importlib.resources import files

_FILE = files("viewshift.benchmarks.experiments") / "reproduce.toml"
PAPER_SUITES = tuple(tomllib.loads(_FILE.read_text("utf-8"))["suites"])
