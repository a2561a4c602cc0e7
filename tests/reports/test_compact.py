"""An export without per-row details."""

import gzip
import lzma

import pytest

from tests.reports.generated import CATALOGUE, cell, results, seeds
from viewshift.benchmarks.api import load_results
from viewshift.errors import InputError
from viewshift.reports import render
from viewshift.reports.results import Results
from viewshift.reports.tables.paper import paper_table


@pytest.fixture(scope="module")
def whole():
    levels = {"source-nn": [0.5, 0.51, 0.47], "tca": [0.6, 0.7, 0.63], "jda": [0.3, 0.4, 0.5]}
    levels["majority"] = [0.2] * 3
    cells = [row for m, a in levels.items() for row in seeds("=mine", "a->b", m, a, rows=100)]
    return results([*cells, cell("=mine", "a->b", "gfk", None, rows=100, status="skipped")])


@pytest.fixture
def folder(whole, tmp_path):
    whole.write(tmp_path)
    render.write_compact_report(whole, CATALOGUE, tmp_path)
    return tmp_path


def test_it_replaces_a_plain_export_and_gives_the_same_report(whole, folder):
    names = {path.name for path in folder.glob("*.csv*")}
    assert names == {"results.csv.gz", "intervals.csv.gz", "left_out.csv"}
    compact = load_results(folder).results
    assert set(compact.cells["outcomes"]) == {""}
    assert render.render_page(compact, CATALOGUE) == render.render_page(whole, CATALOGUE)
    assert "| better" in " ".join(render.render_tables(compact, CATALOGUE, "md").split())


def test_the_published_cells_are_read_before_leftovers_until_they_are_replaced(whole, folder):
    compact = folder / "results.csv.gz"
    packed = lzma.compress(gzip.decompress(compact.read_bytes()))
    fewer = whole.where(whole.cells["method"] == "tca")
    fewer.write_compact(folder)
    (folder / "published.csv.xz").write_bytes(packed)
    assert len(Results.read(folder).cells) == len(whole.cells)
    fewer.write_compact(folder)
    assert len(Results.read(folder).cells) == 3


@pytest.mark.parametrize("content", [b"mine", lzma.compress(b"x,y\n1,2\n")], ids=["raw", "packed"])
def test_a_user_s_file_with_the_published_name_is_not_deleted(whole, tmp_path, content):
    (mine := tmp_path / "published.csv.xz").write_bytes(content)
    with pytest.raises(InputError, match="did not write"):
        whole.write_compact(tmp_path)
    assert mine.read_bytes() == content


def test_a_plain_export_of_it_has_results_csv_and_keeps_the_intervals(whole, folder):
    Results.read(folder).write(folder)
    assert (folder / "results.csv").exists()
    tables = (render.render_tables(r, CATALOGUE, "md") for r in (Results.read(folder), whole))
    assert len(set(tables)) == 1


@pytest.mark.parametrize("rival", ["controls", "tca", "jda"])
def test_any_two_methods_are_tested_as_in_the_whole_results(whole, folder, rival):
    found = load_results(folder).table(rival).to_frame()
    assert found["low"].count() == 3
    assert found.equals(paper_table(whole, CATALOGUE, against=rival).to_frame())


def test_a_later_format_is_refused(folder):
    (folder / "results.csv.gz").write_bytes(gzip.compress(b"format\n5\n"))
    with pytest.raises(InputError, match="later viewshift"):
        Results.read(folder)
