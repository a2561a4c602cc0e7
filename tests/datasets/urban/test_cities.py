import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.datasets.folders import use_empty_folders
from tests.datasets.listed import list_instead, serve
from tests.datasets.urban.generated import at, generate_tables
from viewshift.benchmarks.suites import SUITES
from viewshift.datasets.fetch import DownloadError
from viewshift.datasets.urban.cities import load_city_series
from viewshift.datasets.urban.samples import load_urban_nearby, pm25_level
from viewshift.datasets.urban.tables import POLLUTANTS, WEATHER
from viewshift.errors import DataUnavailableError

CITIES = ("Beijing", "Tianjin", "Guangzhou", "Shenzhen")
HOURS = 120


@pytest.fixture
def folder(monkeypatch, tmp_path):
    load_city_series.cache_clear()
    yield use_empty_folders(monkeypatch, tmp_path)
    load_city_series.cache_clear()


def generate_series():
    """By city, in the readings' own units. A temperature holds its hour."""
    rng, hours = np.random.default_rng(0), np.arange(HOURS)
    return {
        city: pd.DataFrame(
            rng.integers(1, 300, (HOURS, 6)).astype(float), list(map(at, hours)), POLLUTANTS
        ).assign(
            weather=2, temperature=hours, pressure=1010, humidity=40, wind_speed=9, wind_direction=4
        )
        for city in CITIES
    }


def generate_forecasts(*areas):
    """A wind level holds its area."""
    one = generate_tables()["weatherforecast"].query("id == '004'")
    return pd.concat(one.assign(id=area, wind_level=int(area)) for area in areas)


def write_files(folder, series, forecasts=None):
    for name in ("urban_cities", "urban_air"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    spans = pd.Series([1, 792, 234, 15.869, 367, 499, 1, 1, 51, 61, 100, 43.2])
    offsets = pd.Series([0, 1, 0, 0, 0, 0, 0, 0, -11, 980, 0, 0])
    for city, table in series.items():
        scaled = (table[[*POLLUTANTS, *WEATHER]] - offsets.to_numpy()) / spans.to_numpy()
        scaled[:80].to_csv(folder / f"urban_cities/{city}_train.csv")
        scaled[80:].to_csv(folder / f"urban_cities/{city}_test.csv")
    if forecasts is None:
        forecasts = generate_forecasts("001", "004", "006", "009")
    forecasts.to_csv(folder / "urban_air/weatherforecast.zip", index=False)


def whole(air, city, horizon):
    return air.domain(city, horizon, air.samples(city, horizon))


@pytest.fixture
def city_from(folder, monkeypatch):
    def build(series, city="Tianjin", forecasts=None):
        write_files(folder, series, forecasts)
        list_instead(monkeypatch, folder)
        return whole(load_city_series.__wrapped__(), city, 4)

    return build


@pytest.mark.parametrize("name", CITIES)
def test_a_citys_two_files_are_one_series_in_its_own_units(city_from, name):
    series = generate_series()
    city, values = city_from(series, name), series[name][list(POLLUTANTS)].to_numpy()
    assert_array_equal(city.labels, pm25_level(values[4:, 0]))
    assert_array_equal(city.controls["persistence"], pm25_level(values[:-4, 0]))
    assert_array_equal(city.views["pollutants"][:, :6], np.log1p(values[:-4]))
    assert city.views["pollutants"][80, 6] == np.log1p(values[79, 0])
    assert city.views["weather"][:, :4].tolist() == [[t, 1010, 40, 9] for t in range(HOURS - 4)]


def test_a_filled_hour_is_no_sample_no_label_and_no_history(city_from):
    series = generate_series()
    table = series["Tianjin"]
    table.iloc[80:82, :6] = table.iloc[79, :6].to_numpy()
    table.iloc[30, :5] = table.iloc[29, :5].to_numpy()
    city = city_from(series)
    hours = city.views["weather"][:, 0].tolist()
    assert set(range(HOURS - 4)) - set(hours) == {76, 77, 80, 81}
    pm25 = table[POLLUTANTS[0]].to_numpy()
    history = city.views["pollutants"][hours.index(82), 6:8]
    assert_allclose(history, [np.nan, np.log1p(pm25[[77, 78, 79, 82]].mean())])


def test_filled_weather_serves_for_three_hours_and_is_then_missing(city_from):
    series = generate_series()
    series["Tianjin"].loc[at(41) : at(45), "temperature"] = 40
    weather = city_from(series).views["weather"]
    assert_array_equal(weather[40:47, 0], [40, 40, 40, 40, np.nan, np.nan, 46])
    assert np.isnan(weather[44]).all()


@pytest.mark.parametrize(
    ("city", "areas", "chosen"),
    [
        ("Beijing", ["001", "00101", "00105"], 105),
        ("Beijing", ["001", "00101"], 1),
        ("Tianjin", ["00601", "00605", "006"], 6),
        ("Tianjin", ["00601", "00605"], 605),
        ("Guangzhou", ["004", "009", "00906"], 9),
        ("Shenzhen", ["004", "00401", "009"], 4),
    ],
)
def test_each_city_gets_its_own_forecasts(city_from, city, areas, chosen):
    forecast = city_from(generate_series(), city, generate_forecasts(*areas)).views["forecast"]
    assert forecast[[19, 20], :3].tolist() == [[22, 10, chosen], [26, 20, chosen]]


@pytest.mark.parametrize("t", [19, 59])
def test_nothing_later_than_t_changes_a_samples_features(city_from, t):
    series, forecasts = generate_series(), generate_forecasts("006")
    before = city_from(series, forecasts=forecasts)
    series["Tianjin"].loc[at(t + 1) :, [*POLLUTANTS, "temperature"]] += 1
    forecasts.loc[forecasts["time_forecast"] > at(t), "up_temperature"] += 1
    after = city_from(series, forecasts=forecasts)
    for name, view in before.views.items():
        assert_array_equal(after.views[name][: t + 1], view[: t + 1])
        assert not np.array_equal(after.views[name][t + 1], view[t + 1], equal_nan=True)


def test_the_suite_downloads_nine_files_and_draws_urbans_tasks(folder, monkeypatch, request):
    write_files(folder.with_name("served"), generate_series())
    serve(monkeypatch, request, folder.with_name("served"))
    suite, urban = SUITES["urban-cities"].with_options({"source_rows": 30}), SUITES["urban"].info
    for fact in ("tasks", "settings", "controls", "paper_methods", "scaling", "dataset"):
        assert getattr(suite.info, fact) == getattr(urban, fact)
    for name in suite.info.tasks:
        task = suite.draw(name, 0)
        assert name == f"{task.source.name}->{task.target.name}@{HOURS - len(task.target)}h"
        assert [view.shape for view in task.source.views.values()] == [(30, 9), (30, 31), (30, 30)]
    assert "one station a city" in task.data_note
    assert len(list(folder.with_name("cache").glob("data/*/*"))) == 9


def test_a_download_with_another_checksum_is_refused(folder, monkeypatch, request):
    write_files(folder.with_name("served"), generate_series())
    serve(monkeypatch, request, folder.with_name("served"))
    (folder.with_name("served") / "urban_cities/Tianjin_test.csv").write_text("other")
    with pytest.raises(DownloadError, match=r"Tianjin_test\.csv.*wrong checksum"):
        load_city_series.__wrapped__()


def test_an_edited_file_is_refused(folder, monkeypatch):
    monkeypatch.setenv("VIEWSHIFT_OFFLINE", "1")
    write_files(folder, generate_series())
    with pytest.raises(DataUnavailableError, match=r"Beijing_train\.csv is damaged"):
        load_city_series.__wrapped__()


@pytest.mark.parametrize(
    ("city", "hours", "percents"),
    [
        ("Beijing", 8759 - 627, [81, 31]),
        ("Tianjin", 8759 - 503, [76, 27]),
        ("Guangzhou", 6559 - 212, [87, 55]),
        ("Shenzhen", 4404 - 658, [94, 65]),
    ],
)
def test_the_hours_kept_and_persistence(data_folder, city, hours, percents):
    air = load_city_series()
    assert len(air.samples(city, 0)) == hours
    ahead = [whole(air, city, horizon) for horizon in (1, 24)]
    assert [round(100 * np.mean(d.controls["persistence"] == d.labels)) for d in ahead] == percents


@pytest.mark.parametrize("city", CITIES)
def test_the_forecast_temperature_fits_its_own_hour_best(data_folder, city):
    air = load_city_series()
    samples = air.samples(city, 12)[::3]
    measured = air.domain(city, 12, air._reading_after(samples, 12)).views["weather"][:, 0]

    def error(horizon):
        forecast = air.domain(city, horizon, samples).views["forecast"][:, :2].mean(axis=1)
        return np.nanmean(np.abs(forecast - measured))

    assert error(12) < min(error(4), error(20), 3)


def test_beijing_is_a_station_of_microsofts_files(data_folder):
    def pollutants_by_hour(air, rows):
        return pd.DataFrame({name: air[name][rows] for name in POLLUTANTS}, air["time"][rows])

    ours, theirs = load_city_series(), load_urban_nearby()
    series = pollutants_by_hour(ours._air, ours.samples("Beijing", 0))
    station = pollutants_by_hour(theirs._air, theirs._air["station_id"] == 1_001012)
    shared = series.index.intersection(station.index)
    assert (len(series) - len(shared), len(station) - len(shared)) == (646 - 568, 59)
    assert_allclose(series.loc[shared], station.loc[shared], atol=0.01)
