import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.datasets.folders import use_empty_folders
from tests.datasets.urban.generated import at, generate_tables, write_tables
from viewshift.benchmarks.suites import SUITES
from viewshift.datasets.urban.samples import load_urban_air, load_urban_nearby, pm25_level
from viewshift.errors import DataUnavailableError


@pytest.fixture
def folder(monkeypatch, tmp_path):
    load_urban_air.cache_clear()
    yield use_empty_folders(monkeypatch, tmp_path) / "urban_air"
    load_urban_air.cache_clear()


def whole_city(tables, folder, city="Beijing", horizon=4):
    write_tables(tables, folder)
    air = load_urban_air.__wrapped__()
    return air.domain(city, horizon, air.samples(city, horizon))


def test_levels_include_their_upper_bounds():
    assert pm25_level([35, 35.1, 75, 115, 150, 250, 251]).tolist() == [1, 2, 2, 3, 4, 5, 6]


def test_views_and_labels_follow_their_definitions(folder):
    tables = generate_tables()
    coarse = tables["weatherforecast"].assign(frequent=12, up_temperature=-1)
    tables["weatherforecast"] = pd.concat([coarse, tables["weatherforecast"]])
    tables["airquality"].loc[-2] = ["001001", pd.Timestamp("1970"), *[1] * 6]
    tables["airquality"].loc[-1] = ["001001", pd.Timestamp("1970-01-01 04:00"), *[1] * 6]
    city = whole_city(tables, folder)
    values = tables["airquality"].iloc[:120, 2:].to_numpy(dtype=float)
    pm25 = values[:, 0]
    assert_array_equal(city.labels, pm25_level(pm25[4:]))
    assert_array_equal(city.controls["persistence"], pm25_level(pm25[:-4]))
    assert_array_equal(city.units - city.units[0], np.arange(116) // 24)
    history = [pm25[29], pm25[25:31].mean(), pm25[7:31].mean()]
    assert_allclose(city.views["pollutants"][30], np.log1p([*values[30], *history]))
    weather, forecast = city.views["weather"], city.views["forecast"]
    assert_allclose(weather[9, :4], [6, 999.9, np.nan, 1], rtol=1e-4)
    assert np.flatnonzero(weather[9, 4:]).tolist() == [2, 17 + 6]
    assert forecast[[19, 20, 29, 44], :2].tolist() == [[22, 10], [26, 20], [32, 20], [38, 20]]
    assert np.isnan(weather[10]).all()
    assert np.isnan(forecast[[9, 45]]).all()


def test_a_forecast_over_twelve_hours_off_is_missing(folder):
    forecast = whole_city(generate_tables(), folder, horizon=24).views["forecast"]
    assert (forecast[26, 0], np.isnan(forecast[27]).all()) == (38, True)


@pytest.mark.parametrize(("city", "area"), [("Qinhuangdao", 601), ("Foshan", 9), ("Huizhou", 4)])
def test_forecasts_are_borrowed_from_the_nearest_city(folder, city, area):
    assert whole_city(generate_tables(), folder, city).views["forecast"][20, 2] == area


def test_no_label_is_filled_in(folder):
    tables = generate_tables()
    tables["airquality"].loc[50, "PM25_Concentration"] = np.nan
    tables["airquality"] = tables["airquality"].drop(70)
    assert len(whole_city(tables, folder)) == 116 - 4


@pytest.mark.parametrize("t", [17, 19, 59])
def test_no_record_later_than_t_changes_a_samples_features(folder, t):
    tables = generate_tables()
    before = whole_city(tables, folder)
    for name in ("airquality", "meteorology", "weatherforecast"):
        table = tables[name]
        clock = "time_forecast" if name == "weatherforecast" else "time"
        later = table[clock] > at(t)
        table.loc[later, table.select_dtypes("number").columns] += 1
        just_after = table[later].assign(**{clock: at(t) + pd.Timedelta(minutes=1)})
        tables[name] = pd.concat([just_after, table])
    after = whole_city(tables, folder)
    for name, view in before.views.items():
        assert_array_equal(after.views[name][: t + 1], view[: t + 1])
        assert not np.array_equal(after.views[name][t + 1], view[t + 1], equal_nan=True)


def test_urban_runs_every_task_from_the_whole_files_and_ignores_an_extract(folder):
    write_tables(generate_tables(), folder)
    write_tables(generate_tables(seed=1), folder.with_name("urban_air_nearby"))
    suite = SUITES["urban"].with_options({"source_rows": 30})
    for name in suite.info.tasks:
        task = suite.draw(name, 0)
        horizon = 120 - len(task.target)
        assert name == f"{task.source.name}->{task.target.name}@{horizon}h"
        assert (len(task.source), "whole" in task.data_note) == (30, True)
    nearby = SUITES["urban-nearby"].draw("Huizhou->Beijing@1h", 0)
    assert "extract" in nearby.data_note
    assert nearby.data_version != task.data_version


def test_urban_nearby_falls_back_to_the_whole_files_and_keeps_the_pollution_gap(folder):
    tables = generate_tables()
    tables["airquality"].loc[:119, "PM25_Concentration"] *= 100
    write_tables(tables, folder)
    task = SUITES["urban-nearby"].draw("Huizhou->Beijing@1h", 0)
    assert "whole" in task.data_note
    assert task.source.views["pollutants"][:, 0].mean() == pytest.approx(0, abs=1e-9)
    assert task.target.views["pollutants"][:, 0].mean() > 3


@pytest.mark.parametrize("file", ["airquality.zip", "station.csv.gz", "meteorology.csv"])
def test_a_damaged_table_is_named(folder, file):
    write_tables(generate_tables(), folder)
    (folder / file).write_bytes((folder / file).read_bytes()[:30])
    with pytest.raises(DataUnavailableError, match=f"{file} is damaged.*https://"):
        load_urban_air.__wrapped__()


@pytest.mark.parametrize(("horizon", "percent"), [(1, 81), (4, 60), (12, 42), (24, 33), (48, 24)])
def test_persistence_in_beijing(data_folder, horizon, percent):
    air = load_urban_nearby()
    city = air.domain("Beijing", horizon, air.samples("Beijing", horizon)[::7])
    assert 100 * np.mean(city.controls["persistence"] == city.labels) == pytest.approx(
        percent, abs=1
    )
