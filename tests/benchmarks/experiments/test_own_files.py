"""viewshift replaces and deletes only what it wrote."""

import shutil
from pathlib import Path

import pytest

from tests.benchmarks.experiments.project import call, snapshot
from tests.manual import released_docs
from viewshift.benchmarks import load_results, run
from viewshift.benchmarks.stored_baselines import PUBLISHED_FOLDER
from viewshift.errors import InputError
from viewshift.reports.own_files import LIST_FILE, REPORT_FILES, check_replaceable, write_files
from viewshift.reports.render import write_compact_report, write_report

ONE_CELL = {"methods": "majority", "tasks": "MNIST->*", "seeds": 1}
pytestmark = pytest.mark.usefixtures("inline", "forget")


@pytest.mark.parametrize("kind", ["published", "export"])
def test_a_run_into_an_export_loses_nothing(kind):
    if kind == "published":
        shutil.copytree(PUBLISHED_FOLDER, "kept")
    else:
        Path("kept").mkdir()
        run(**ONE_CELL).results.write(Path("kept"))
    before = snapshot("kept")
    with pytest.raises(InputError, match="they would be lost"):
        run(**ONE_CELL, out="kept")
    assert snapshot("kept") == before


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("run", "results.csv"),
        ("run", "left_out.csv"),
        ("run", "intervals.csv.gz"),
        ("run --format html", "report.html"),
        ("run --grid tca.n_components=2,3", "figures/tca.n_components.svg"),
        ("study depth", "figures/depth.svg"),
        ("study depth", "results.csv"),
        ("reproduce digits-offline", "tables.tex"),
        ("reproduce digits-offline", "figures/headline.svg"),
        ("compare project/tables/north.csv project/tables/south.csv --label air", "results.csv"),
    ],
)
@pytest.mark.usefixtures("project")
def test_a_user_s_file_stops_a_command_before_any_work(command, name, capsys):
    Path("mine/figures").mkdir(parents=True)
    Path("mine", name).write_text("x,y\n1,2\n")
    assert call(*command.split(), "--out", "mine") == 2
    assert str(Path("mine", name)) in capsys.readouterr().err
    assert snapshot("mine") == {Path("mine", name): b"x,y\n1,2\n"}


def test_reports_and_exports_leave_a_user_s_files_alone():
    found = run(**ONE_CELL)
    for name in ("tables.tex", "results.csv"):
        (folder := Path(name.replace(".", "-"))).mkdir()
        (folder / name).write_text("mine")
        assert call("report", "--export", folder) == 2
        with pytest.raises(InputError, match=name):
            write_compact_report(found.results, found.catalogue, folder)
        assert snapshot(folder) == {folder / name: b"mine"}
    with pytest.raises(InputError, match="did not write"):
        found.results.write(folder)
    run(**ONE_CELL, out="other")
    assert call("report", "--export", "other") == 2
    Path("results/results.csv").write_text("mine")
    assert call("report") == 0
    assert Path("results/results.csv").read_text() == "mine"
    assert len(load_results().cells) == 1


def test_its_own_files_are_replaced_until_they_are_edited(tmp_path):
    for text in ("one\n", "two\n"):
        write_files(tmp_path, {"tables.tex": text})
    (tmp_path / "tables.tex").write_bytes(b"two\r\n")
    write_files(tmp_path, {"tables.tex": "three\n"})
    (tmp_path / "tables.tex").write_text("three, by hand\n")
    with pytest.raises(InputError, match="edited since"):
        write_files(tmp_path, {"claims.md": "", "tables.tex": ""})
    assert not (tmp_path / "claims.md").exists()


def test_a_report_from_before_the_list_was_kept_is_known_as_ours():
    old = released_docs(Path("old"), "results/**") / "results"
    assert not (old / LIST_FILE).exists()
    figures = [f"figures/{path.name}" for path in old.glob("figures/*.svg")]
    assert len(figures) > 10
    check_replaceable(old, [*REPORT_FILES, *figures])
    found = run(**ONE_CELL)
    write_report(found.results, found.catalogue, old)
    check_replaceable(old, figures)
    with pytest.raises(InputError, match=r"index\.md"):
        check_replaceable(old, ["index.md"])
