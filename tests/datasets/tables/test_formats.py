"""Files with no header, ARFF and svmlight, and data that a guess could mistake."""

import gzip

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import pytest
from sklearn.datasets import dump_svmlight_file

from tests.user_files import city, pair_of, save, write
from viewshift.datasets.tables.reading import read_table
from viewshift.errors import InputError

CITY = city().drop(columns="time")
NAMES = ",".join(CITY.columns)
ARFF = """% Two kinds of day
@RELATION days
@ATTRIBUTE 'top speed' NUMERIC
@ATTRIBUTE\tgear\t{-1, 1}
@ATTRIBUTE day DATE "yyyy-MM-dd"
@ATTRIBUTE remark STRING
@ATTRIBUTE air {clean, 'très sale'}
@DATA
1.234,-1,2020-01-01,'calm, dry',clean
?,1,2020-01-02,wet,'très sale'
% a comment
{0 3, 1 1, 2 2020-01-03, 3 wet}
"""
SVMLIGHT = "# made by hand\n+1 1:0.5 10:2 # first\n-1 qid:3 2:1e3\n1 1:-1\n"
SAVED_AS = {
    "plain": lambda text: text,
    "by Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "by an old Mac": lambda text: text.replace("\n", "\r"),
    "untidily": lambda text: "\n" + text.replace("\n", " \n\n"),
}


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_columns_of_a_file_with_no_header_go_by_position_or_by_given_names(tmp_path, name):
    expected, path = pair_of(CITY).source, save(CITY, tmp_path / name, header=False)
    assert pair_of(path, reading={"names": NAMES}).source.digest == expected.digest
    for label in ("5", 5, -1):
        pair = pair_of(path, label=label, views={"v": ["0,2"]}, reading={"no_header": True})
        np.testing.assert_array_equal(pair.source.views["v"], CITY[["pm_now", "temp"]])
        assert pair.source.labels.tolist() == CITY["air"].tolist()
    with pytest.raises(InputError, match="no column 6: positions run from 0 to 5"):
        pair_of(path, label=6, reading={"no_header": True})
    with pytest.raises(InputError, match="6 columns and no header, but there are 2 names"):
        pair_of(path, reading={"names": ["a", "air"]})


def test_a_target_with_no_header_may_lack_the_label_or_have_the_names_as_its_header(tmp_path):
    frame = CITY[CITY.columns[::-1]]
    source, expected = save(frame, tmp_path / "a.csv", header=False), pair_of(frame).target
    unlabelled = save(frame.drop(columns="air"), tmp_path / "b.csv", header=False, sep=";")
    pair = pair_of(source, unlabelled, label=0, reading={"no_header": True})
    np.testing.assert_array_equal(pair.target.views["all"], pair.source.views["all"])
    headed = save(frame, tmp_path / "c.csv")
    pair = pair_of(source, headed, reading={"names": list(frame.columns)})
    assert pair.target.digest == expected.digest


def test_a_data_frame_s_label_may_be_a_number_that_names_it_or_a_position():
    assert pair_of(CITY, label=5).source.digest == pair_of(CITY).source.digest
    named = CITY.set_axis([9, 8, 7, 6, 5, 3], axis="columns")
    assert pair_of(named, label=3).source.labels.tolist() == CITY["air"].tolist()


@pytest.mark.parametrize("saved", SAVED_AS)
def test_arff_keeps_its_declared_types(tmp_path, saved):
    pair = pair_of(write(tmp_path / "a.arff", SAVED_AS[saved](ARFF)))
    expected = [[1, 0, 1, 0, 1.234], [0, 1, 0, 1, np.nan], [0, 1, 0, 1, 3]]
    np.testing.assert_array_equal(pair.source.views["all"], expected)
    assert pair.source.labels.tolist() == ["clean", "très sale", "clean"]
    assert pair.left_out == {"day": "dates or times"}


@pytest.mark.parametrize("saved", SAVED_AS)
def test_svmlight_has_zeros_wherever_an_index_is_absent(tmp_path, saved):
    source = write(tmp_path / "a.svm", SAVED_AS[saved](SVMLIGHT))
    target = write(tmp_path / "b.libsvm.gz", gzip.compress(b"1 2:4\n-1 2:5 11:1\n"))
    pair = pair_of(source, target, label="y")
    assert pair.source.views["all"].tolist() == [[0.5, 0, 2], [0, 1000, 0], [-1, 0, 0]]
    assert pair.target.views["all"].tolist() == [[0, 4, 0], [0, 5, 0]]
    assert [pair.classes.values[name] for name in pair.source.labels] == [1, -1, 1]


@pytest.mark.parametrize("zero_based", [False, True])
def test_a_format_can_be_named_where_the_suffix_does_not_say(tmp_path, zero_based):
    X, path = np.random.default_rng(0).integers(4, size=(30, 12)), tmp_path / "a.txt"
    dump_svmlight_file(X, np.arange(30) % 2, str(path), zero_based=zero_based)
    with pytest.raises(InputError, match="--read-as"):
        pair_of(path, label="label")
    pair = pair_of(path, label="label", reading={"read_as": "svmlight"})
    np.testing.assert_array_equal(pair.source.views["all"], X)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.arff", ARFF.replace("?,1,", "?,2,"), "not valid ARFF.* 2 .* line 10"),
        ("a.arff", ARFF.replace("?,1,", "?,1,1,"), "not valid ARFF.*line 10"),
        ("a.arff", ARFF.encode("cp1252"), "line 7 is not utf-8"),
        ("a.arff", ARFF.partition("@DATA")[0], "not valid ARFF"),
        ("a.svm", "1;10.0 1:2\n", "not valid svmlight.*1;10.0"),
        ("a.svm", "1 1:2,5\n", "not valid svmlight.*2,5"),
        ("a.svm", "", "no rows"),
    ],
    ids=range(7),
)
def test_a_faulty_file_is_refused_with_the_cause(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read_table(write(tmp_path / name, text))


def test_a_class_named_total_and_long_response_times_are_data(tmp_path):
    frame = CITY.assign(response_time=np.arange(60) * 977 + 50_000, index=np.arange(60) * 3)
    frame.loc[59, "air"] = "Total"
    pair = pair_of(save(frame[frame.columns[::-1]], tmp_path / "a.csv"))
    assert (pair.source.labels[-1], pair.left_out) == ("Total", {})
    frame = CITY[CITY.columns[::-1]].assign(air=[*CITY["air"][:-1], "Total"], pm_now=np.nan)
    assert pair_of(save(frame, tmp_path / "b.csv")).source.labels[-1] == "Total"


def test_a_workbook_s_column_may_mix_stored_numbers_and_text(tmp_path):
    frame = CITY.astype({"pm_now": object})
    frame.loc[:1, "pm_now"] = ["n/a", "12,5"]
    view = pair_of(
        save(frame, tmp_path / "a.xlsx"), views={"v": ["pm_now"], "w": ["pm_mean"]}
    ).source.views["v"]
    np.testing.assert_array_equal(view[:, 0], [np.nan, 12.5, *CITY["pm_now"][2:]])


def test_a_class_of_one_row_is_kept_with_a_note():
    pair = pair_of(CITY.assign(air=["good.", *CITY["air"][1:]]))
    assert "row 0, column 'air': 'good.' is a class of one row" in pair.notes[0]


def test_more_columns_of_numbers_need_no_more_searches_of_the_text(tmp_path, monkeypatch):
    calls, search = [], pc.match_substring_regex
    monkeypatch.setattr(pc, "match_substring_regex", lambda *a: calls.append(1) or search(*a))
    counts = []
    for width in (3, 300):
        frame = pd.DataFrame(np.random.default_rng(0).normal(size=(8, width)).round(2))
        pair = pair_of(save(frame.assign(air=["a", "b"] * 4), tmp_path / "a.csv"))
        np.testing.assert_array_equal(pair.source.views["all"], frame)
        counts.append(len(calls))
    assert counts[1] == 2 * counts[0] > 0
