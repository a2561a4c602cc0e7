import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.user_files import save, write
from viewshift.datasets.tables.numeric import read_columns
from viewshift.datasets.tables.options import ReadOptions
from viewshift.datasets.tables.reading import read_table
from viewshift.errors import InputError


def numbers(tmp_path, cells, beside="1", sep=";", decimal=None, gaps=None):
    text = f"x{sep}other\n" + "".join(f'"{cell}"{sep}"{beside}"\n' for cell in cells)
    table = read_table(write(tmp_path / "a.csv", text), ReadOptions(decimal=decimal))
    return read_columns(table, ["x"], gaps)[0]


@pytest.mark.parametrize(
    ("cells", "context", "expected"),
    [
        (["1.234", "2"], {"sep": ","}, [1.234, 2]),
        (["1.234", "0.5"], {}, [1.234, 0.5]),
        (["1,234", "2"], {"beside": "0,5"}, [1.234, 2]),
        (["1,234", "1,234.5"], {}, [1234, 1234.5]),
        (["1.234", "1.234.567"], {}, [1234, 1234567]),
        (["1\u00a0234,5", "−3,5"], {}, [1234.5, -3.5]),
        (["1.234"], {"decimal": ","}, [1234]),
        (["1,234"], {"decimal": ","}, [1.234]),
        (["1,234"], {"decimal": "."}, [1234]),
        (["+1e3", ".5", "7."], {}, [1000, 0.5, 7]),
        (["NA", "None", "-", "#N/A", "3"], {}, [np.nan] * 4 + [3]),
        (["-999.0", "lost", "NA", "3"], {"gaps": ["-999", "Lost"]}, [np.nan] * 3 + [3]),
    ],
)
def test_numbers_get_the_value_that_the_file_proves(tmp_path, cells, context, expected):
    np.testing.assert_array_equal(numbers(tmp_path, cells, **context), expected)


@pytest.mark.parametrize(
    ("cell", "context", "message"),
    [
        ("1.234", {}, "fraction or a number of thousands.*--decimal"),
        ("1,234", {}, "fraction or a number of thousands"),
        ("1,234", {"sep": ","}, "fraction or a number of thousands"),
        ("1.234", {"beside": "0,5"}, "fraction or a number of thousands"),
        ("12,5", {"beside": "0.5"}, "decimal mark '.'"),
        ("12.5", {"decimal": ","}, "decimal mark ','"),
        ("12..5", {}, "'12..5' is not a number"),
        ("10²", {}, "not a number"),
        ("1_000", {}, "not a number"),
        ("inf", {}, "not a number"),
        ("1e999", {}, "infinite"),
    ],
)
def test_a_doubtful_number_is_refused_with_its_place(tmp_path, cell, context, message):
    with pytest.raises(InputError, match=rf"a\.csv, row 4, column 'x': .*{message}"):
        numbers(tmp_path, ["5", "", cell], **context)


def test_the_decimal_option_leaves_a_workbook_s_stored_numbers_alone(tmp_path):
    path = save(pd.DataFrame({"x": [1.234, "2,5", "NA"], "y": 1}), tmp_path / "a.xlsx")
    values = read_columns(read_table(path, ReadOptions(decimal=",")), ["x"], None)[0]
    np.testing.assert_array_equal(values, [1.234, 2.5, np.nan])


@given(st.lists(st.floats(-1e29, 1e29), min_size=1), st.sampled_from(".,"))
def test_printed_floats_come_back_exactly(values, mark):
    frame = pd.DataFrame({"x": [repr(value).replace(".", mark) for value in [*values, 0.5]]})
    assert read_columns(read_table(frame), ["x"], None)[0].tolist() == [*values, 0.5]
