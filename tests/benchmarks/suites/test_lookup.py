"""Suites that another package offers by an entry point."""

import sys
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest

from viewshift import InputError
from viewshift.benchmarks import load_results, run
from viewshift.benchmarks.suites import SUITES, lookup
from viewshift.cli import app

MODULE = """
from pathlib import Path
from viewshift import make_shifted_blobs
from viewshift.benchmarks import own_suite

def blobs():
    X, y, X_target, y_target = make_shifted_blobs()
    return own_suite({"a": (X, y), "b": (X_target, y_target)}, name="blobs", metric="macro_f1")

farms = Path(__file__).with_name("farms.toml")
"""
OFFERED = {
    "blobs": "blobs", "farms": "farms", "misnamed": "blobs", "absent": "absent", "odd": "__name__",
    "heart": "blobs",
}  # fmt: skip


@pytest.fixture(autouse=True)
def installed(inline, tmp_path, monkeypatch):
    Path("offered_suites.py").write_text(MODULE)
    Path("farms.toml").write_text(
        'name = "farms"\nlabel = "y"\nmetric = "macro_f1"\n'
        '[domains]\nhill = "rows.csv"\nvalley = "rows.csv"\n'
    )
    Path("rows.csv").write_text("x,y\n" + "".join(f"{i / 7},{'ab'[i > 9]}\n" for i in range(20)))
    monkeypatch.syspath_prepend(tmp_path)
    points = [
        EntryPoint(n, f"offered_suites:{to}", "viewshift.suites") for n, to in OFFERED.items()
    ]
    monkeypatch.setattr(
        lookup, "entry_points", lambda group: [p for p in points if p.group == group]
    )
    lookup.installed_suites.cache_clear()
    yield
    lookup.installed_suites.cache_clear()
    sys.modules.pop("offered_suites", None)


@pytest.mark.parametrize("name", ["blobs", "farms"])
def test_it_is_listed_run_and_found_again_by_its_name(name, capsys):
    app(["list"], standalone_mode=False)
    assert name in capsys.readouterr().out.partition("installed suites:")[2]
    found = run(name, "source-nn", seeds=1)
    assert found.cells["status"].tolist() == ["ok", "ok"]
    assert f"{name}: macro F1" in repr(load_results())
    cell = found.sweep.records[0].cell
    assert cell.suite_config is None
    assert lookup.suite_of(name, None).draw(cell.task, 0).digest.startswith(cell.draw)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("misnamed", "calls itself blobs"),
        ("absent", "cannot be loaded"),
        ("odd", "gives str"),
        ("blob", "Did you mean 'blobs'"),
    ],
)
def test_a_faulty_offer_is_named(name, message):
    with pytest.raises(InputError, match=message):
        lookup.find_suite(name)


def test_a_built_in_suite_cannot_be_replaced():
    assert lookup.find_suite("heart") is SUITES["heart"]
    assert "heart" not in lookup.installed_suites()
