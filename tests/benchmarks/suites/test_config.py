import json

import numpy as np
import pandas as pd
import pytest

from tests.manual import DOCS, code_blocks
from tests.user_files import city, pair_of, save, write
from viewshift.baselines import SourceLinear
from viewshift.benchmarks.suites.config import config_for_pair, config_from_toml, parse_config
from viewshift.benchmarks.suites.from_files import FileData, suite_from_toml
from viewshift.datasets.tables.inputs import read_inputs
from viewshift.datasets.tables.options import ColumnSpec, ReadOptions
from viewshift.errors import InputError
from viewshift.predictor.fitting import fit_predictor

A, B, TARGET = city(), city(30, seed=1).replace({"calm": "NW"}), city(24, seed=2)
ALL = pd.concat([A.assign(site=1), TARGET.assign(site=2), B.assign(site=3)])
SPEC = ColumnSpec("air")
TOML = 'label = "air"\n[views]\nv = "pm_*"\n[domains]\na = "a.csv"\nb = "b.csv"\n'


def suite_of(source, target, spec=SPEC, **options):
    recipe = config_for_pair((source, target), (ReadOptions(),) * 2, spec, "source", **options)
    return FileData(json.loads(json.dumps(recipe))).suite()


def test_several_files_or_a_domain_column_give_the_rows_of_one_joined_source(tmp_path):
    joined = pair_of(pd.concat([A, B]), TARGET)
    other = save(
        B[B.columns[::-1]].rename(columns=str.upper), tmp_path / "b.csv", sep=";", decimal=","
    )
    files = read_inputs(save(A, tmp_path / "a.xlsx"), TARGET, SPEC, sources=[other]).pair()
    column = read_inputs(ALL, None, SPEC, domain_column=-1, target_domain=2.0).pair()
    for pair, names in ((files, ["source 1", "source 2"]), (column, ["1", "3"])):
        np.testing.assert_array_equal(pair.source.views["all"], joined.source.views["all"])
        assert pair.source.labels.tolist() == joined.source.labels.tolist()
        assert pair.source.origins.tolist() == [names[0]] * 60 + [names[1]] * 30
        assert pair.target.digest == joined.target.digest
    assert joined.source.origins is None


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        (None, {}, "Name a target file"),
        (None, {"domain_column": "site"}, "go together"),
        (TARGET, {"domain_column": "site", "target_domain": 2}, "one file holds every domain"),
        (None, {"domain_column": "site", "target_domain": 4}, "no domain '4'.* 1, 2, 3"),
        (
            None,
            {"domain_column": "AIR", "target_domain": "good"},
            "both the labels and the domains",
        ),
        (TARGET, {"sources": [B.drop(columns="temp")]}, "Source 2 has no column 'temp'"),
        (TARGET, {"sources": [B.drop(columns="air")]}, "Source 2 has no column 'air'"),
        (
            TARGET,
            {"sources": [B.assign(temp=["warm", *range(29)])]},
            "Source 2, row 0, column 'temp'",
        ),
    ],
    ids=range(8),
)
def test_sources_that_do_not_fit_together_are_refused(target, options, message):
    with pytest.raises(InputError, match=message):
        read_inputs(ALL, target, ColumnSpec("air", ignore=["site"]), **options).pair()


def test_a_file_s_name_or_place_changes_no_row_seed_or_model(tmp_path):
    found = []
    for folder, names in (("here", "abc"), ("there", "zyx")):
        (tmp_path / folder).mkdir()
        a, b, c = map(save, (A, B, TARGET), (tmp_path / folder / f"{name}.csv" for name in names))
        suite = suite_of(a, c, sources=[b])
        (task,) = suite.info.tasks
        model = fit_predictor(a, c, "air", sources=[b], method="source-trees")
        found.append(
            (suite.draw(task, 1).digest, suite.stream_name(task), model.predict(c).to_dict())
        )
        assert task == f"rest->{names[2]}"
    assert found[0] == found[1]


def test_compare_divides_one_file_by_its_domain_column(tmp_path):
    suite = suite_of(save(ALL, tmp_path / "all.csv"), None, domain_column="site", target_domain="2")
    task = suite.draw("rest->2", 0)
    assert (suite.info.name, len(task.source), len(task.target)) == ("all-to-2", 72, 24)
    assert set(task.source.origins) == {"1", "3"}


@pytest.mark.parametrize(
    ("labels", "order", "told"),
    [([5, 10, 15], (), True), (list("bca"), ["b", "c", "a"], True), (list("bca"), (), False)],
)
def test_a_method_that_can_use_the_classes_order_is_told_of_it(
    tmp_path, monkeypatch, labels, order, told
):
    monkeypatch.setattr(SourceLinear, "ordered_classes", False, raising=False)
    path = save(A.assign(air=labels * 20), tmp_path / "a.csv")
    suite = suite_of(path, path, ColumnSpec("air", class_order=order))
    expected = {"ordered_classes": True} if told else {}
    assert suite.parameters("source-linear", "source->target") == expected
    assert suite.parameters("source-nn", "source->target") == {}


def test_numeric_classes_reach_the_method_in_order_and_come_back_as_they_were():
    frame = A.assign(air=[5, 10, 15] * 20)
    model = fit_predictor(frame, TARGET, "air", method="source-nn")
    assert [model.classes[name] for name in model.estimator.classes_] == [5, 10, 15]
    assert model.predict(frame)["prediction"].tolist() == frame["air"].tolist()


def test_a_dict_or_one_row_gets_the_label_that_it_gets_in_a_table():
    model = fit_predictor(A, TARGET, "air", method="source-linear")
    expected, row = model.predict(TARGET)["prediction"], TARGET.iloc[4]
    for data in (row, row.to_dict(), [row.to_dict()], row.astype(str).to_dict()):
        assert model.predict(data)["prediction"].tolist() == [expected[4]]
    assert model.predict(row).index.tolist() == [4]
    assert model.predict(TARGET.to_dict("list"))["prediction"].equals(expected)
    with pytest.raises(InputError, match="has no column 'temp'"):
        model.predict(row.drop("temp").to_dict())
    with pytest.raises(InputError, match="Expected a path, a data frame, a dict or a row"):
        model.predict(3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            TOML.replace("[domains]", 'ignore = ["temp"]\n[domains]'),
            r"'ignore' stands below \[views",
        ),
        (TOML + 'sep = ";"', r"'sep' stands below \[domains"),
        (TOML + "gaps = [-999]", r"'gaps' stands below \[domains"),
        (TOML.replace('label = "air"\n', "") + 'label = "air"', r"'label' stands below \[domains"),
    ],
    ids=range(4),
)
def test_a_key_typed_below_a_table_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        config_from_toml(write(tmp_path / "s.toml", text))


def test_compare_takes_names_and_an_order_between_commas(tmp_path):
    path, reading = save(A, tmp_path / "a.csv", header=False), ReadOptions(names=",".join(A))
    spec = ColumnSpec("air", class_order="unhealthy,moderate,good")
    suite = FileData(config_for_pair((path, path), (reading, reading), spec, "source")).suite()
    assert min(suite.draw("source->target", 0).source.labels) == "(1) unhealthy"


def test_the_manual_s_toml_file_is_a_suite(tmp_path):
    for name in ("inland", "port"):
        save(A, tmp_path / f"{name}.csv")
    text = dict(code_blocks(DOCS / "guide/your-data.md"))["toml"]
    assert suite_from_toml(write(tmp_path / "cities.toml", text)).info.tasks == ("inland->port",)


def test_toml_takes_a_number_for_text_and_one_value_for_a_list(tmp_path):
    text = 'gaps = [-999]\nignore = "time"\nunlabelled = -1\n' + TOML.replace("v =", "text =")
    spec = parse_config(config_from_toml(write(tmp_path / "s.toml", text))).spec
    assert spec == ColumnSpec("air", {"text": ["pm_*"]}, (), ["time"], ["-999"], ["-1"])
