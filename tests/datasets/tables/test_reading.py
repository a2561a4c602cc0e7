import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import io, sparse

from tests.user_files import VIEWS, city, pair_of, save, write
from viewshift.datasets.tables import table as tables
from viewshift.datasets.tables.options import ReadOptions
from viewshift.datasets.tables.reading import read_table
from viewshift.errors import InputError

CITY = city()
TEXT = CITY.to_csv(index=False, lineterminator="\n")
LINES = TEXT.splitlines()


def assert_is_the_city(path, **reading):
    source = pair_of(path, views=VIEWS, reading=reading).source
    wind = pd.get_dummies(CITY["wind"], dtype=float)[["calm", "NE", "SW"]].mask(CITY["wind"].isna())
    np.testing.assert_array_equal(source.views["air"], CITY[["pm_mean", "pm_now"]])
    np.testing.assert_array_equal(source.views["weather"], np.c_[CITY[["pressure", "temp"]], wind])
    assert [label.lower() for label in source.labels] == CITY["air"].tolist()


def with_lines(*lines, at):
    return "\n".join([*LINES[:at], *lines, *LINES[at:]])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.csv", {}),
        ("a.CSV", {"sep": ";", "decimal": ","}),
        ("a.csv", {"decimal": ","}),
        ("a.tsv", {"sep": "\t"}),
        ("a.txt", {"sep": "|", "quoting": 1}),
        ("a.csv", {"encoding": "utf-8-sig", "lineterminator": "\r\n"}),
        ("a.csv", {"lineterminator": "\r", "float_format": "%.6e"}),
        ("a.csv", {"na_rep": "NA"}),
        ("a.csv", {"na_rep": "NULL"}),
        ("a.csv.gz", {"na_rep": "n/a"}),
        ("a.csv.bz2", {}),
        ("a.csv.xz", {}),
        ("a.zip", {}),
        ("a.xlsx", {}),
        ("a.xlsx", {"na_rep": "NA", "startrow": 2, "startcol": 1}),
        ("a.parquet", {}),
    ],
)
def test_every_format_gives_the_same_values(tmp_path, name, options):
    assert_is_the_city(save(CITY, tmp_path / name, **options))


@pytest.mark.parametrize(
    "text",
    [
        with_lines("", "   ", ",,,,,,", at=5) + "\n,,,,,,\n\n",
        "\n\n" + TEXT,
        TEXT.replace(",", " , "),
        TEXT.upper(),
        TEXT.replace("\n", ",\n"),
        "\n".join([LINES[0], *(line + "," for line in LINES[1:])]),
        "\n".join([LINES[0] + ",", *LINES[1:]]),
        TEXT.replace("good", "Good ", 3).replace("calm", "CALM", 2),
        CITY[CITY.columns[::-1]].to_csv(),
        CITY.rename(columns={"time": "time, local"}).to_csv(index=False, sep=";"),
        TEXT.replace("time", "time;local"),
        TEXT.replace("time", "date|time"),
        "sep=;\n" + TEXT.replace(",", ";"),
        '\ufeff"sep=~"\r\n' + TEXT.replace(",", "~"),
    ],
    ids=range(14),
)
def test_untidy_text_gives_the_same_values(tmp_path, text):
    assert_is_the_city(write(tmp_path / "a.csv", text))


@pytest.mark.parametrize(
    ("contents", "message", "remedy"),
    [
        ("Air quality\n\n" + TEXT, "row 1: .* title .* --skip-rows 2", {"skip_rows": 2}),
        ("Report,,,,,,\nBy,me,,,,,\n" + TEXT, "--skip-rows 2", {"skip_rows": 2}),
        ("Air; by the hour\n" + TEXT, "--skip-rows 1", {"skip_rows": 1}),
        (TEXT.encode("utf-16"), "line 1 is not utf-8 .* --encoding", {"encoding": "utf-16"}),
        (TEXT.encode("utf-16-le"), "--encoding utf-16-le", {"encoding": "utf-16-le"}),
        (TEXT.replace("03:00", "03:00é").encode("cp1252"), "line 5 ", {"encoding": "cp1252"}),
        (CITY.to_csv(index=False, sep="~"), "one column: .* --sep", {"sep": "~"}),
    ],
    ids=range(7),
)
def test_the_option_that_a_message_names_mends_the_file(tmp_path, contents, message, remedy):
    path = write(tmp_path / "a.csv", contents)
    with pytest.raises(InputError, match=rf"a\.csv.*{message}"):
        pair_of(path)
    assert_is_the_city(path, **remedy)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (with_lines("", LINES[2] + ",", at=3), "row 5 has 8 cells, not 7"),
        (with_lines("2020-01-01,1,2", at=3), "row 4 has 3 cells, not 7"),
        (with_lines('"' + LINES[2], at=3), "row 4 cannot be split .* quote"),
        (with_lines(LINES[0], at=30), "row 31 repeats the header"),
        (TEXT.replace("pm_mean", "PM_now "), "columns 2 and 3 .* both named"),
        (TEXT + "Total,1,2,3,4,,\n", "row 62 holds totals"),
        (TEXT + ",{},{},{},{},,".format(*CITY.iloc[:, 1:5].sum()), "row 62 holds totals"),
        (with_lines(",ug,ug,C,hPa,,", at=1), "row 2, column .* row of units"),
        ("\n".join(LINES[2:]), "use --no-header"),
        (LINES[0], "no rows"),
        ("", "no rows"),
    ],
    ids=range(11),
)
def test_a_faulty_file_is_refused_with_the_place(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"a\.csv.*{message}"):
        pair_of(write(tmp_path / "a.csv", text))


def test_a_late_undecodable_byte_is_placed_on_its_line(tmp_path):
    path = write(tmp_path / "a.csv", b"x,y\n" + b"1,a\n" * 9000 + b"2,\xe9\n")
    with pytest.raises(InputError, match="line 9002 "):
        read_table(path)


@pytest.mark.parametrize("suffix", [".csv.gz", ".csv.xz", ".xlsx", ".parquet", ".npz", ".mat"])
@pytest.mark.parametrize("contents", [TEXT, "x"], ids=["text", "stub"])
def test_a_file_that_is_not_what_its_suffix_says_is_refused(tmp_path, suffix, contents):
    with pytest.raises(InputError, match="is damaged"):
        read_table(write(tmp_path / f"a{suffix}", contents))


def test_missing_truncated_and_foreign_files_are_refused(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_table(tmp_path / "a.csv")
    with pytest.raises(InputError, match="is damaged"):
        read_table(write(tmp_path / "a.csv.gz", gzip.compress(TEXT.encode())[:-30]))
    with pytest.raises(InputError, match=r"\.xls files are not read"):
        read_table(write(tmp_path / "a.xls", TEXT))


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.xlsx", "a.parquet"])
@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
def test_a_table_past_a_limit_is_refused(tmp_path, monkeypatch, name, limit):
    path = save(CITY[:8], tmp_path / name)
    monkeypatch.setattr(tables, limit, 6)
    with pytest.raises(InputError, match=f"over the limit of 6 {limit[4:].lower()}"):
        read_table(path)


def test_the_size_limit_holds_for_the_decompressed_bytes(tmp_path, monkeypatch):
    packed = write(tmp_path / "a.csv.gz", gzip.compress(b"1,2\n" * 500_000))
    np.savez_compressed(tmp_path / "a.npz", x=np.zeros((500, 500)))
    monkeypatch.setattr(tables, "MAX_BYTES", 1_000_000)
    for path in (packed, tmp_path / "a.npz"):
        with pytest.raises(InputError, match="limit of 1 MB uncompressed"):
            read_table(path)


def test_a_workbook_with_two_tables_needs_a_sheet(tmp_path):
    path = tmp_path / "a.xlsx"
    with pd.ExcelWriter(path) as book:
        CITY[:5].to_excel(book, sheet_name="Draft", index=False)
        CITY.to_excel(book, sheet_name="Final", index=False, startrow=1)
        book.sheets["Final"]["A1"] = "Air quality"
    with pytest.raises(InputError, match="'Draft', 'Final'; choose one with --sheet"):
        read_table(path)
    with pytest.raises(InputError, match="--skip-rows 1"):
        read_table(path, ReadOptions(sheet="final"))
    assert_is_the_city(path, sheet="final", skip_rows=1)


def test_a_formula_gives_its_saved_result_and_never_a_gap(tmp_path):
    book = openpyxl.Workbook()
    for row in (["x", "y"], [1, "a"], ["=A2+1", "b"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="cell A3 holds a formula with no saved result"):
        read_table(tmp_path / "a.xlsx")
    with (
        zipfile.ZipFile(tmp_path / "a.xlsx") as old,
        zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new,
    ):
        for name in old.namelist():
            xml = old.read(name).replace(b"<v />", b"<v></v>")
            new.writestr(name, xml.replace(b"<v></v>", b"<v>2</v>"))
    assert read_table(tmp_path / "b.xlsx").column("x").tolist() == [1, 2]


@pytest.mark.parametrize("suffix", [".npz", ".mat"])
def test_arrays_become_views_by_their_variables(tmp_path, suffix):
    rng = np.random.default_rng(0)
    wide, narrow, y = rng.normal(size=(20, 12)), rng.normal(size=(20, 2)), np.arange(20) % 2 + 1.0
    wide[3] = np.nan
    path = tmp_path / f"a{suffix}"
    if suffix == ".npz":
        np.savez(path, wide=wide, narrow=narrow, y=y, names=["a", "b"])
    else:
        names = np.array(["a", "b"], dtype=object)
        io.savemat(path, {"wide": wide, "narrow": sparse.csc_array(narrow), "y": y, "names": names})
    pair = pair_of(path, label="y", views={"w": ["wide"], "n": ["narrow"]})
    np.testing.assert_array_equal(pair.source.views["w"], wide)
    np.testing.assert_array_equal(pair.source.views["n"], narrow)
    assert pair.source.labels.tolist() == ["1", "2"] * 10
    assert "'names' is left out" in pair.notes[0]


def test_arrays_that_would_be_misread_are_refused(tmp_path):
    X, y = np.random.default_rng(0).normal(size=(20, 4)), np.arange(20) % 2
    files = {
        "good": (X[:, :3], y),
        "wider": (X, y),
        "turned": (X.T, y),
        "objects": (X, y.astype(object)),
    }
    for name, (rows, labels) in files.items():
        np.savez(tmp_path / name, X=rows, y=labels)
    for name, message in [
        ("wider", "4 columns, but 3"),
        ("turned", "transpose"),
        ("objects", "astype"),
    ]:
        with pytest.raises(InputError, match=message):
            pair_of(tmp_path / "good.npz", tmp_path / f"{name}.npz", label="y")


def test_an_array_of_images_is_flattened_with_a_note(tmp_path):
    np.savez(tmp_path / "images.npz", X=np.ones((5, 2, 3)))
    (note,) = read_table(tmp_path / "images.npz").notes
    assert note.endswith("'X' has the shape (5, 2, 3); each sample is read as 6 columns.")
