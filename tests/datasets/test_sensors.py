import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.datasets.folders import use_empty_folders
from tests.datasets.listed import list_instead, serve
from viewshift.baselines import SourceLinear
from viewshift.benchmarks.suites import SUITES
from viewshift.datasets.fetch import listed_files
from viewshift.datasets.sensors import load_extrasensory

SUITE = SUITES["extrasensory"]
PEOPLE = [f"person{number}" for number in range(1, 9)]
SENSORS = ("raw_acc", "proc_gyro", "raw_magnet", "watch_acceleration", "audio_naive")
POSTURES = ["label:LYING_DOWN", "label:SITTING", "label:OR_standing", "label:FIX_walking"]
OTHERS = ["watch_heading:mean_cos", "audio_properties:max_abs_value", "label:FIX_running"]


@pytest.fixture
def folder(monkeypatch, tmp_path):
    load_extrasensory.cache_clear()
    yield use_empty_folders(monkeypatch, tmp_path)
    load_extrasensory.cache_clear()


def generate_people():
    """60 rows each, 30 minutes apart. Every phone has a level of its own; rows 0 to 4 no watch."""
    rng, people = np.random.default_rng(0), []
    columns = [f"{sensor}:{name}" for sensor in SENSORS for name in ("mean", "std")]
    for number in range(8):
        table = pd.DataFrame(rng.normal(100 * number, number + 1, (60, 10)), columns=columns)
        table.insert(0, "timestamp", 1800 * np.arange(60))
        table[OTHERS] = 1.0
        table[POSTURES] = np.eye(4)[np.arange(60) % 4]
        table.loc[:4, ["watch_acceleration:mean", "watch_acceleration:std"]] = np.nan
        people.append(table)
    return people


def write_files(folder, people):
    (folder / "extrasensory").mkdir(parents=True, exist_ok=True)
    names = sorted(name for name in listed_files() if name.startswith("extrasensory/"))
    for name, table in zip(names, people, strict=True):
        table.to_csv(folder / name, index=False, na_rep="nan")


def install(monkeypatch, folder, people):
    write_files(folder, people)
    list_instead(monkeypatch, folder)
    load_extrasensory.cache_clear()


def test_rows_have_one_posture_and_keep_their_gaps(folder, monkeypatch):
    people = generate_people()
    table = people[2]
    table.loc[4:7, POSTURES] = [[1, 1, 0, 0], [0, 0, 0, 0], [np.nan] * 4, [np.nan, 0, 0, 1]]
    table.loc[8, "raw_magnet:std"] = np.nan
    install(monkeypatch, folder, people)
    person, kept = load_extrasensory("person3"), table.drop([4, 5, 6])
    assert person.labels[:5].tolist() == ["lying", "sitting", "standing", "walking", "walking"]
    assert list(person.views) == ["accelerometer", "gyroscope", "magnetometer", "watch", "audio"]
    for sensor, view in zip(SENSORS, person.views.values(), strict=True):
        assert_allclose(view, kept[[f"{sensor}:mean", f"{sensor}:std"]])
    assert_array_equal(person.units, kept.index // 6)


def test_the_suite_downloads_its_files_and_scales_each_person_apart(folder, monkeypatch, request):
    write_files(folder.with_name("served"), generate_people())
    serve(monkeypatch, request, folder.with_name("served"))
    assert SUITE.info.tasks == tuple(f"rest->{person}" for person in PEOPLE)
    task = SUITE.draw("rest->person8", 0)
    assert len(list(folder.with_name("cache").glob("data/*/*"))) == 8
    watches = [task.source.views["watch"][task.source.origins == name] for name in PEOPLE[:7]]
    for watch in (*watches, task.target.views["watch"]):
        assert (len(watch), np.isnan(watch).all(axis=1).sum()) == (60, 5)
        assert_allclose(np.nanmean(watch, axis=0), 0, atol=1e-9)
        assert_allclose(np.nanstd(watch, axis=0), 1)


def test_blocks_are_held_out_whole_and_enter_no_statistic(folder, monkeypatch):
    suite, people = SUITE.with_options({"held_out": 0.3}), generate_people()
    install(monkeypatch, folder, people)
    before = suite.draw("rest->person1", 0)
    hidden = np.isin(np.arange(60) // 6, before.target.units[before.held_out])
    assert hidden.sum() == before.held_out.sum() == 18
    people[0].loc[hidden, "raw_magnet:mean"] += 1000
    install(monkeypatch, folder, people)
    after = suite.draw("rest->person1", 0)
    old, new = (task.target.views["magnetometer"][:, 0] for task in (before, after))
    assert_array_equal(old != new, before.held_out)


def test_a_sensor_that_a_person_never_had_stays_missing(folder, monkeypatch):
    people = generate_people()
    for table in people[:2]:
        table[["proc_gyro:mean", "proc_gyro:std"]] = np.nan
    install(monkeypatch, folder, people)
    task = SUITE.draw("rest->person1", 0)
    assert np.isnan(task.target.views["gyroscope"]).all()
    absent = np.isnan(task.source.views["gyroscope"]).any(axis=1)
    assert_array_equal(absent, task.source.origins == "person2")


def test_the_real_views_are_whole_or_absent(data_folder):
    people = list(map(load_extrasensory, PEOPLE))
    assert list(map(len, people)) == [3872, 2680, 2885, 4161, 3348, 3780, 4426, 2834]
    for person in people:
        gaps = [np.isnan(view) for view in person.views.values()]
        assert [view.shape[1] for view in gaps] == [26, 26, 31, 46, 26]
        assert all((view.any(axis=1) == view.all(axis=1)).all() for view in gaps)
    no_watch = [round(100 * np.isnan(person.views["watch"]).mean()) for person in people]
    assert no_watch == [20, 22, 41, 37, 40, 19, 2, 15]


def test_scaling_each_person_apart_rescues_the_linear_control(data_folder):
    def accuracy(suite):
        task = suite.draw("rest->person3", 0)
        model = SourceLinear().fit(
            task.source.views, task.source.labels, X_target=task.target.views
        )
        return model.score(task.target.views, task.target.labels)

    commonest = np.mean(load_extrasensory("person3").labels == "sitting")
    assert accuracy(SUITE) > 0.15 + max(
        commonest, accuracy(SUITE.with_options({"scale": "source"}))
    )
