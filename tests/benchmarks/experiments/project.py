"""A user's project: a class in a module, two tables, a suite of them and an experiment."""

from pathlib import Path

import pytest

from tests.user_files import city
from viewshift.cli import main

FILES = {
    "mine.py": """
from sklearn.linear_model import LogisticRegression
from viewshift import TransductiveClassifier
from mine_tools import centred


class Mine(TransductiveClassifier):
    def __init__(self, strength=1.0):
        self.strength = strength

    def _label_target(self, problem):
        source, target = centred(problem.source.array), centred(problem.target.array)
        return LogisticRegression(C=self.strength).fit(source, problem.labels).predict(target)
""",
    "mine_tools.py": "def centred(X):\n    return X - X.mean(axis=0)\n",
    "unrelated.py": "NOTES = 'no part of the method'\n",
    "cities.toml": """
label = "air"
ignore = ["time"]
tasks = ["north->south"]

[domains]
north = "tables/north.csv"
south = "tables/south.csv"
""",
    "paper.toml": """
suites = ["cities.toml"]
seeds = 2

[methods]
ours = { class = "mine:Mine", strength = 0.5 }
plain = "mine:Mine"
source-linear = "source-linear"
""",
}
SCRIPT = """
import numpy as np
import pandas as pd
from sklearn.naive_bayes import GaussianNB
from viewshift.benchmarks import own_suite, run

SMOOTHING = 0.5


class Scripted(GaussianNB):
    def fit(self, X, y):
        self.var_smoothing = SMOOTHING
        return super().fit(X, y)


rng, y = np.random.default_rng(0), np.arange(40) % 2
a, b = (rng.normal(size=(40, 2)) + y[:, None] for _ in "ab")
frames = (pd.DataFrame(X, columns=["u", "v"]).assign(shop=pd.Categorical(y[::-1] // 2 + np.arange(40) % 3)) for X in (a, b))
suites = [
    own_suite({"a": (a, y), "b": (b, y)}, "arrays", ["a->b"]),
    own_suite({name: (X, y) for name, X in zip("ab", frames)}, "frames", ["a->b"], "per-domain"),
]
run(suites, [Scripted(), GaussianNB(priors=[0.3, 0.7])], seeds=1, jobs=1)
"""  # noqa: E501


def write_project(folder):
    (folder / "tables").mkdir(parents=True)
    for seed, name in enumerate(["north", "south"]):
        table = city(45, seed, 3.0 * seed)
        table["air"] = table["air"].mask(table.index % 5 == 0, "good")
        table.to_csv(folder / f"tables/{name}.csv", index=False)
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


def call(*arguments):
    with pytest.raises(SystemExit) as ending:
        main([str(argument) for argument in arguments])
    return ending.value.code


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def change_one_cell(path, line):
    lines = path.read_text().splitlines(keepends=True)
    time, _, rest = lines[line - 1].split(",", 2)
    lines[line - 1] = f"{time},31.41,{rest}"
    path.write_text("".join(lines))
