"""Makes `format-N.tar.xz`, where N is the format of the model files that viewshift writes.

Run it with one thread, and with commit f9a64c2 installed for format 1, 182c978 for 2 or f089508
for 3. Like `make.py`, it imports nothing that follows today's code.
"""

import json
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
from make import (
    HERE,
    QUERIES,
    SMALL,
    SUITE,
    VIEWS,
    anonymous,
    city,
    command,
    forget_paths,
)

import viewshift
from viewshift.benchmarks.predictor import Predictor, fit_predictor
from viewshift.benchmarks.registry import BUILT_IN, build_estimator
from viewshift.model_file import FORMAT_VERSION

PLAIN = {"label": "level", "views": VIEWS | {"air": ["pm_[0-9]"]}, "ignore": ["grade", "pm_tell"]}
GRADED = PLAIN | {"label": "grade", "ignore": ["level", "pm_tell"]}
TOLD = PLAIN | {"use_target_labels": True}
NARROW = {"label": "level", "views": {"air": ["pm_0", "pm_1"], "traffic": ["cars_0", "cars_1"]}}
TEXT = {"label": "label", "text": ["review"], "text_encoder": "tfidf"}
WORDS = ["sturdy", "works", "café", "lid", "broke"]
# The archives stay small.
SIZES = SMALL | {
    name: {"n_units": 16} for name in ("cdan", "dann", "deep-coral", "dsan", "mcc", "shot")
}
SIZES |= {"source-trees": {"n_trees": 20}, "tsc": {"n_atoms": 16}}


def reviews(n_rows, seed):
    """A price and some words, which lean to the label. Some rows have no text."""
    rng = np.random.default_rng(seed)
    label = np.arange(n_rows) % 2
    texts = [" ".join(rng.choice(WORDS[side : 4 + side], 4)) for side in label]
    frame = pd.DataFrame({"review": texts, "price": rng.normal(20 + seed + label, 2).round(1)})
    frame.loc[::11, "review"] = None
    return frame.assign(label=np.array(["kept", "returned"])[label])


def orders(n_rows, seed):
    """Numbers, and categories with so many values that their view is sparse."""
    rng = np.random.default_rng(seed)
    numbers = rng.normal(size=(n_rows, 2))
    shop, town = (rng.permutation(np.arange(220) % 105)[:n_rows] for _ in range(2))
    frame = pd.DataFrame(50 + seed + 10 * numbers.round(2)).add_prefix("x")
    frame["shop"], frame["town"] = (np.char.add("n", each.astype(str)) for each in (shop, town))
    return frame.assign(label=np.where(numbers[:, 0] + shop % 3 > 1, "kept", "returned"))


def clusters(n_rows, seed):
    """Wide rows whose classes are clusters, which drift."""
    centres, label = np.random.default_rng(0).normal(size=(4, 100)), np.arange(n_rows) % 3
    noise = np.random.default_rng(seed).normal(size=(n_rows, 100))
    values = centres[label] + 3 * noise + 2 * (seed > 1) * centres[3]
    return pd.DataFrame(values.round().astype(int)).add_prefix("x").assign(label=label)


def shifted_city(n_rows, seed):
    return city(n_rows, seed, 0.6 * (seed > 1))


def city_in_other_units(n_rows, seed):
    frame = shifted_city(n_rows, seed)
    if seed > 1:
        frame[frame.filter(regex=r"_\d").columns] *= 100
        frame["cars_4"] = -999
    return frame.round(2)


def write_tables(name, generate, sizes=(60, 48, 30)):
    """A labelled source, a target with a label on every third row, and unseen rows."""
    folder = Path("tables", name)
    folder.mkdir(parents=True)
    source, target, unseen = (generate(n, seed) for seed, n in enumerate(sizes, start=1))
    labels = source.columns.intersection(["label", "level", "grade"])
    target[labels] = target[labels].astype(object).where(pd.Series(target.index % 3 == 0), axis=0)
    source.to_csv(folder / "source.csv", index=False)
    target.to_csv(folder / "target.csv", index=False)
    unseen.drop(columns=labels).to_csv(folder / "unseen.csv", index=False)


def write_tutorial_tables():
    """The files of 0.1.0's tutorial, by its own code, and more rows like its target's."""
    page = subprocess.check_output(["git", "show", "f9a64c2:docs/tutorial.md"], cwd=HERE, text=True)
    Path("tables/tutorial").mkdir(parents=True)
    with chdir("tables/tutorial"):
        names = {}
        exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
        Path("inland.csv").rename("source.csv")
        Path("port.csv").rename("target.csv")
        names["city"](60, bias=25).drop(columns="air").to_csv("unseen.csv", index=False)


def case(name, tables, options, **parameters):
    """The name starts with the method's. Networks are small unless the case has parameters."""
    method = name.partition(".")[0]
    return {
        name: (tables, options | {"method": method, "parameters": parameters or SIZES.get(method)})
    }


def cases():
    write_tutorial_tables()
    views = {"particles": ["pm_*"], "weather": ["temp", "wind"]}
    tutorial = {"label": "air", "views": views, "scale": "per-domain"}
    if FORMAT_VERSION == 1:
        return {"mvt-dae.narrow.tutorial": ("tutorial", tutorial | {"method": "mvt-dae"})}

    write_tables("city", shifted_city)
    write_tables("clusters", clusters, (36, 30, 30))
    write_tables("units", city_in_other_units)
    found = case("mvt-dae.narrow.tutorial", "tutorial", tutorial, n_units=8)
    found |= case("floral.fallen-back", "units", TOLD, n_rounds=6)
    for name in ("mvt-dae", "mvt-dae-literal", "mvt-dae-plus"):
        found |= case(f"{name}.narrow", "city", NARROW, n_units=8)
    savable = {name: method for name, method in BUILT_IN.items() if method.location}
    for name in ("auto", "dlrc", "dlrc-plus", "floral") if FORMAT_VERSION == 2 else savable:
        found |= case(name, "city", TOLD if savable[name].target_label_share else PLAIN)
    if FORMAT_VERSION == 2:
        return found

    write_tables("reviews", reviews)
    write_tables("orders", orders, (220, 48, 30))
    for name in ("auto", "source-linear", "dlrc", "mvt-dae-plus"):
        found |= case(f"{name}.text", "reviews", TEXT)
    for name in ("auto", "source-linear", "mvt-dae"):
        found |= case(f"{name}.sparse", "orders", {"categories": ["shop", "town"]})
    return (
        found
        | case("auto.told", "city", TOLD)
        | case("auto.clusters", "clusters", {})
        | case("auto.aligned", "units", PLAIN)
        | case("auto.numbers", "city", GRADED | {"scale": "per-domain"})
        | case("floral.boosted", "city", TOLD, fall_back=False, n_rounds=6)
        | case("dlrc-plus.wide", "clusters", {})
        | case("mvt-dae-plus.numbers", "city", GRADED)
        | case("source-nn.unscaled", "city", GRADED | {"scale": "none", "views": None})
        | case("tca.selected", "city", PLAIN | {"select": "circular"})
    )


def make_models():
    Path("models").mkdir()
    expected = {}
    for name, (tables, options) in cases().items():
        folder, path = Path("tables", tables), f"models/{name}.model"
        fit_predictor(folder / "source.csv", folder / "target.csv", **options).save(path)
        files = (f"tables/{tables}/{side}.csv" for side in ("target", "unseen"))
        expected[name] = {
            file: Predictor.load(path).predict(file).to_dict("list") for file in files
        }
    Path("predictions.json").write_text(json.dumps(expected))


def make_estimators():
    """Bare estimators, with their answers for rows of either domain and their learned features."""
    Path("estimators").mkdir()
    frames = [shifted_city(n, seed) for seed, n in enumerate((30, 24, 30), start=1)]
    tables = (frame.filter(regex=r"_\d").fillna(50).to_numpy() for frame in frames)
    source, target, rows = (np.hsplit((table - 50) / 10, [7]) for table in tables)
    told = {"known_target_labels": dict(enumerate(frames[1]["grade"][:12]))}
    for name in ("auto", "car", "consensus-svm", "dlrc", "dlrc-plus", "floral", "mvt-dae"):
        model = build_estimator(BUILT_IN[name]).set_params(**SIZES.get(name, {}))
        model.fit(source, frames[0]["grade"], X_target=target, **told if name == "floral" else {})
        answers = {
            (call, domain): getattr(model, call)(rows, domain=domain)
            for call in ("predict", "predict_proba", "transform")
            for domain in ("source", "target")
            if hasattr(model, call)
        }
        contents = {"estimator": model, "rows": rows, "answers": answers}
        viewshift.save_model(f"estimators/{name}.model", contents)


def make_results():
    from mlflow import MlflowClient

    from viewshift.benchmarks import load_results
    from viewshift.benchmarks.planning import studies
    from viewshift.benchmarks.suites import SUITES
    from viewshift.benchmarks.suites.lookup import suite_of
    from viewshift.reports.render import write_compact_report

    def write_city(file, *arguments):
        city(*arguments).drop(columns=["grade", "pm_tell"]).to_csv(file, index=False)

    Path("cities.toml").write_text(SUITE)
    write_city("source.csv", 60, 1)
    # These cells are superseded when the file changes.
    write_city("port.csv", 48, 4, 0.6)
    command("run cities.toml --seeds 1 --methods source-nn")
    write_city("port.csv", 48, 2, 0.6)
    command("run cities.toml --seeds 3 --methods source-nn,source-linear,source-trees,tca,floral")
    command("run cities.toml --seeds 3 --methods tca --set tca.n_components=3")
    command("run cities.toml --seeds 1 --methods coral --select circular")
    command("run cities.toml --seeds 2 --methods source-nn --set cities.held_out=0.3")
    command("floors write floors.csv")
    # The studies' own suites need real data.
    depths = [studies.Treatment("dlrc", {"n_layers": n}) for n in (1, 2)]
    SUITES["cities"] = suite_of("cities.toml", None)
    studies.STUDIES["depth"] = [studies.Part("cities", depths)]
    studies.STUDIES["convergence"] = [studies.Part("cities", depths[:1])]
    command("study depth convergence --seeds 1 --jobs 1")
    del SUITES["cities"]
    # This one fails, since it takes no negative values; the next is skipped.
    command("run cities.toml --seeds 1 --methods sklearn.naive_bayes:MultinomialNB")
    os.environ["VIEWSHIFT_MEMORY_GB"] = "1e-4"
    command("run cities.toml --seeds 1 --methods meda")
    del os.environ["VIEWSHIFT_MEMORY_GB"]
    command("report", "tables.md")
    command("report --export export")
    found = load_results("results")
    write_compact_report(found.results, found.catalogue, Path("compact"))
    shutil.rmtree("results/figures", ignore_errors=True)
    for path in (*Path("export").iterdir(), *Path("compact").iterdir()):
        if ".csv" not in path.suffixes:
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    client = MlflowClient("sqlite:///results/mlflow.db")
    ids = [experiment.experiment_id for experiment in client.search_experiments()]
    queries = ["tags.kind = 'cell'", "tags.study = 'depth'", *filter(None, QUERIES)]
    runs = {query: [run.info.run_id for run in client.search_runs(ids, query)] for query in queries}
    Path("queries.json").write_text(json.dumps(runs))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, chdir(name):
        make_models()
        if FORMAT_VERSION == 3:
            make_estimators()
            make_results()
            forget_paths(Path(name))
        with tarfile.open(HERE / f"format-{FORMAT_VERSION}.tar.xz", "w:xz", preset=9) as archive:
            archive.add(".", filter=anonymous)
