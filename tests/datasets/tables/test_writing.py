import gc
import sys

import openpyxl
import pandas as pd
import pytest

from tests.user_files import write
from viewshift.datasets.tables.reading import read_table
from viewshift.datasets.tables.writing import check_output, write_predictions
from viewshift.errors import InputError

TEXT = "code,=x,note\n007,-3.50,@home\n010,NA,<b>\n"
PREDICTIONS = pd.DataFrame({"prediction": ["=1+1", "a_b & 50%"], "confidence": [0.5, 0.25]})


def written(tmp_path, name, text=TEXT):
    write_predictions(read_table(write(tmp_path / "in.csv", text)), PREDICTIONS, tmp_path / name)
    return tmp_path / name


def test_csv_keeps_cells_as_written_and_formulas_as_text(tmp_path):
    assert written(tmp_path, "out.csv").read_text() == (
        "code,'=x,note,prediction,confidence\n"
        "007,-3.50,'@home,'=1+1,0.5\n010,NA,<b>,a_b & 50%,0.25\n"
    )


def test_semicolons_and_decimal_commas_are_kept_and_no_column_is_overwritten(tmp_path):
    path = written(tmp_path, "out.csv.gz", "x;prediction\n-1,5;-a\n2;b\n")
    assert pd.read_csv(path, sep="~", header=None)[0].tolist()[:2] == [
        "x;prediction;prediction_2;confidence",
        "-1,5;'-a;'=1+1;0,5",
    ]


def test_line_breaks_in_cells_add_no_rows(tmp_path):
    path = written(tmp_path, "out.csv", 'x,y\n1,"a\rb"\n2,"c\nd"\n')
    assert read_table(path).column("y").tolist() == ["a\rb", "c\nd"]


def test_a_workbook_holds_numbers_as_numbers_and_no_formula(tmp_path):
    rows = list(openpyxl.load_workbook(written(tmp_path, "out.xlsx")).active.rows)
    assert [cell.value for cell in rows[1]] == ["007", -3.5, "@home", "=1+1", 0.5]
    assert "f" not in {cell.data_type for row in rows for cell in row}


def test_parquet_holds_the_values_unchanged(tmp_path):
    frame = pd.read_parquet(written(tmp_path, "out.parquet"))
    assert frame.iloc[0].tolist() == ["007", -3.5, "@home", "=1+1", 0.5]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    old = write(tmp_path / "out.xlsx", "old")
    with pytest.raises(InputError, match="row 3 would hold a control character"):
        written(tmp_path, "out.xlsx", TEXT.replace("<b>", "\x1b[0m"))
    assert old.read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "out.xlsx"]


def test_an_output_that_is_an_input_under_another_name_is_refused(tmp_path):
    original = write(tmp_path / "in.csv", TEXT)
    (tmp_path / "link.csv").symlink_to(original)
    with pytest.raises(InputError, match="also an input"):
        check_output(tmp_path / "link.csv", [original])
    with pytest.raises(InputError, match="folder that does not exist"):
        check_output(tmp_path / "absent" / "out.csv", [])


def test_a_workbook_keeps_dates_and_text_in_braces(tmp_path):
    frame = pd.DataFrame({"day": pd.to_datetime(["2020-01-02", None]), "x": ["{=1+1}", "http://a"]})
    write_predictions(read_table(frame), PREDICTIONS, tmp_path / "out.xlsx")
    pd.testing.assert_frame_equal(pd.read_excel(tmp_path / "out.xlsx")[["day", "x"]], frame)


@pytest.mark.parametrize("n_rows", [2, 2000])
def test_a_workbook_that_cannot_be_written_in_full_raises_one_error(tmp_path, monkeypatch, n_rows):
    resource, ignored = pytest.importorskip("resource"), []
    monkeypatch.setattr(sys, "unraisablehook", ignored.append)
    frame = pd.DataFrame({"x": range(n_rows)})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (3000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"out\.xlsx"):
            write_predictions(read_table(frame), frame, tmp_path / "out.xlsx")
        gc.collect()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (ignored, list(tmp_path.iterdir())) == ([], [])
