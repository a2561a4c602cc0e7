"""Makes the files beside this one. Run it in a checkout of commit f9a64c2, with that installed.

It imports nothing else from the tests, since they follow today's code.
"""

import importlib
import json
import os
import shlex
import shutil
import site
import sqlite3
import tarfile
import tempfile
from contextlib import chdir, closing, redirect_stdout, suppress
from pathlib import Path

import numpy as np
import pandas as pd

import viewshift
from viewshift.benchmarks import cli
from viewshift.benchmarks.predictor import Predictor, fit_predictor
from viewshift.benchmarks.registry import BUILT_IN, build_estimator

HERE = Path(__file__).resolve().parent
# What the archive holds in place of the folder that it was made in.
ORIGIN = "/released"

VIEWS = {"air": ["pm_*"], "weather": ["temp", "wind", "rain"], "traffic": ["cars_*"]}
SMALL_NETWORK = {"n_atoms": 12, "n_units": 16, "n_steps": 120, "n_passes": 3}
SMALL = {"fine-tune": {"n_units": 32}, "mvt-dae": SMALL_NETWORK}
SMALL |= {"mvt-dae-literal": SMALL_NETWORK, "mvt-dae-plus": SMALL_NETWORK}

SUITE = """label = "level"
[views]
air = "pm_*"
weather = ["temp", "wind", "rain"]
traffic = "cars_*"
[domains]
inland = "source.csv"
port = "port.csv"
"""
DIGITS = "run digits-offline --tasks MNIST->OptDigits --seeds 2 --methods source-nn"
QUERIES = [
    "",
    "metrics.accuracy > 0.7",
    "metrics.fit_seconds >= 0",
    "tags.study = 'none'",
    "tags.task = 'inland->port' and tags.study = 'none'",
    "tags.key != ''",
    "tags.suite = 'cities'",
    "tags.method = 'tca'",
    "tags.status = 'ok'",
    "tags.selection = 'none'",
    "params.method = 'tca'",
    "params.variant = 'source-nn'",
    "params.seed = '1'",
    "params.n_components = '3'",
    "attributes.status = 'FAILED'",
    "attributes.status = 'KILLED'",
]


def city(n_rows, seed, shift=0.0):
    """Overlapping classes in numbers, a category and a flag, with gaps and missing views."""
    rng = np.random.default_rng(seed)
    level = rng.permutation(np.arange(n_rows) % 3)
    centres, drift = np.random.default_rng(0).normal(size=(2, 3, 13))
    values = centres[level] + 1.7 * rng.normal(size=(n_rows, 13)) + shift * drift[0]
    names = [*(f"pm_{i}" for i in range(7)), *(f"cars_{i}" for i in range(5)), "temp"]
    frame = pd.DataFrame((50 + 10 * values).round(1), columns=names)
    frame["wind"] = rng.choice(["NE", "SW", "calm"], n_rows)
    frame["rain"] = rng.random(n_rows) < 0.2 + 0.2 * level
    frame = frame.astype({"rain": object})
    frame.loc[::9, VIEWS["weather"]] = None
    frame.loc[3::7, "pm_2"] = None
    frame["level"] = np.array(["good", "moderate", "très mauvais"])[level]
    frame["grade"] = 5 + 5 * level
    # One column that tells the classes apart by itself.
    frame["pm_tell"] = (level + 0.15 * rng.normal(size=n_rows)).round(2)
    return frame


def make_models():
    Path("models").mkdir()
    city(60, 1).to_csv("train.csv", index=False)
    city(48, 2, 0.6).drop(columns=["level", "grade"]).to_csv("target.csv", index=False)
    city(30, 3, 0.6).drop(columns=["level", "grade"]).to_csv("unseen.csv", index=False)
    savable = [name for name, m in BUILT_IN.items() if m.location and not m.target_label_share]
    views = VIEWS | {"air": ["pm_[0-9]"]}
    plain = {"label": "level", "views": views, "ignore": ["grade", "pm_tell"]}
    graded = plain | {"label": "grade", "ignore": ["level", "pm_tell"]}
    cases = {name: plain | {"method": name, "parameters": SMALL.get(name)} for name in savable}
    cases |= {
        "auto.source-only": plain | {"views": {"air": ["pm_[0-3]"], "weather": VIEWS["weather"]}},
        "auto.source-only.one-column": {"label": "level", "views": {"air": ["pm_*"]}},
        "auto.per-domain": plain | {"scale": "per-domain"},
        "mvt-dae-plus.numbers": cases["mvt-dae-plus"] | graded,
        "source-linear.numbers": graded | {"method": "source-linear", "scale": "per-domain"},
        "source-nn.unscaled": graded | {"method": "source-nn", "scale": "none", "views": None},
        "tca.selected": plain | {"method": "tca", "select": "circular"},
    }
    expected = {}
    for name, options in cases.items():
        fit_predictor("train.csv", "target.csv", **options).save(f"models/{name}.model")
        model = Predictor.load(f"models/{name}.model")
        if model.method == "auto":
            assert (model.estimator.evidence_["objection"] is None) == ("source-only" not in name)
        files = ("target.csv", "unseen.csv")
        expected[name] = {file: model.predict(file).to_dict("list") for file in files}
    Path("predictions.json").write_text(json.dumps(expected))


def make_estimators():
    """What only `save_model` can save: the methods that take target labels."""
    Path("estimators").mkdir()
    source, target, unseen = (city(n, n).filter(regex=r"_\d").fillna(50) for n in (60, 48, 30))
    rows = [np.hsplit((frame.to_numpy() - 50) / 10, [7]) for frame in (source, target, unseen)]
    labels = city(60, 60)["grade"].to_numpy()
    told = dict(enumerate(city(48, 48)["grade"][:12]))
    for name in ("floral", "target-only"):
        model = build_estimator(BUILT_IN[name])
        model.fit(rows[0], labels, X_target=rows[1], known_target_labels=told)
        contents = {"estimator": model, "rows": rows[2], "predictions": model.predict(rows[2])}
        viewshift.save_model(f"estimators/{name}.model", contents)


def command(line, output="printed.txt"):
    with Path(output).open("w") as file, redirect_stdout(file), suppress(SystemExit):
        cli.main(shlex.split(line) + ["--jobs", "1"] * line.startswith("run"))


def make_results():
    from mlflow import MlflowClient

    Path("cities.toml").write_text(SUITE)
    extra = ["grade", "pm_tell"]
    city(60, 1).drop(columns=extra).to_csv("source.csv", index=False)
    # These cells are superseded when the file changes.
    city(48, 4, 0.6).drop(columns=extra).to_csv("port.csv", index=False)
    command("run cities.toml --seeds 1 --methods source-nn")
    city(48, 2, 0.6).drop(columns=extra).to_csv("port.csv", index=False)
    command("run cities.toml --seeds 3 --methods source-nn,source-linear,tca,jda")
    command("run cities.toml --seeds 3 --methods tca --set tca.n_components=3")
    command("run cities.toml --seeds 1 --methods coral --select circular")
    # This one fails, since it takes no target; the next is skipped.
    command("run cities.toml --seeds 1 --methods sklearn.svm:SVC")
    os.environ["VIEWSHIFT_MEMORY_GB"] = "1e-9"
    command("run cities.toml --seeds 1 --methods meda")
    del os.environ["VIEWSHIFT_MEMORY_GB"]
    command(DIGITS)
    command(f"{DIGITS} --set digits-offline.source_rows=100")
    command("report", "tables.md")
    command("report --export export")
    for path in Path("export").iterdir():
        if ".csv" not in path.suffixes:
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    client = MlflowClient("sqlite:///results/mlflow.db")
    ids = [experiment.experiment_id for experiment in client.search_experiments()]
    found = {
        query: [run.info.run_id for run in client.search_runs(ids, query)] for query in QUERIES
    }
    Path("queries.json").write_text(json.dumps(found))


def forget_paths(folder):
    def neutral(text):
        for path, name in ((site.getsitepackages()[0], "site-packages"), (folder, ORIGIN)):
            text = text.replace(str(path), name)
        return text.replace(str(Path(viewshift.__file__).parent), "viewshift")

    for path in (*folder.rglob("results/**/*.json"), *folder.rglob("results/**/*.txt")):
        path.write_text(neutral(path.read_text()))
    with closing(sqlite3.connect("results/mlflow.db", isolation_level=None)) as database:
        database.create_function("neutral", 1, neutral)
        database.execute("update experiments set artifact_location = neutral(artifact_location)")
        database.execute("update runs set artifact_uri = neutral(artifact_uri)")
        database.execute("vacuum")


def anonymous(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return None if member.name.endswith((".lock", "printed.txt")) else member


if __name__ == "__main__":
    assert importlib.metadata.version("viewshift") == "0.1.0"
    with tempfile.TemporaryDirectory() as name, chdir(name):
        make_models()
        make_estimators()
        make_results()
        forget_paths(Path(name))
        with tarfile.open(HERE / "stored.tar.xz", "w:xz") as archive:
            archive.add(".", filter=anonymous)
