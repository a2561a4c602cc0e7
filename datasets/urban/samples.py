"""Samples of air quality: a station at hour t, and the level of PM2.5 at t + h."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np

from viewshift.datasets.cache import Arrays
from viewshift.datasets.fetch import file_sha256
from viewshift.datasets.urban.tables import (
    CITY_IDS,
    EXTRACT,
    POLLUTANTS,
    Stations,
    locate_tables,
    read_table,
    stations_of,
)
from viewshift.errors import DataUnavailableError
from viewshift.hashing import short_hash
from viewshift.tasks import Domain
from viewshift.types import Floats, Integers

# Micrograms per cubic metre; each bound belongs to the level below it (HJ 633-2012).
LEVEL_BOUNDS = (35, 75, 115, 150, 250)
WEATHER_CODES = tuple(range(17))
WIND_CODES = (0, 1, 2, 3, 4, 9, 13, 14, 23, 24)
WEATHER_AGE, FORECAST_AGE, FORECAST_OFFSET = 3, 24, 12
_HPA_PER_MMHG = 1.33322
# All seven cities lie near sea level, so a lower pressure is in millimetres of mercury.
_LOWEST_HPA = 850
NO_RECORD = -1


class Timeline:
    """An index of records that are sorted by place and then hour. Lookups give row numbers."""

    def __init__(self, places: Integers, hours: Integers) -> None:
        self._keys = _keys(places, hours)

    def latest(self, places: Integers, hours: Integers, within: int = 0) -> Integers:
        """The last record at or before each hour, if it is at most `within` hours old."""
        wanted = _keys(places, hours)
        after = np.searchsorted(self._keys, wanted, side="right")
        found = (after > 0) & (wanted - self._keys[after - 1] <= within)
        return np.where(found, after - 1, NO_RECORD)

    def nearest(self, places: Integers, hours: Integers, within: int) -> Integers:
        """The record nearest each hour, the earlier of two, if at most `within` hours off."""
        wanted = _keys(places, hours)
        after = np.searchsorted(self._keys, wanted).clip(max=len(self._keys) - 1)
        before = (after - 1).clip(min=0)
        gap_before, gap_after = (np.abs(self._keys[rows] - wanted) for rows in (before, after))
        rows = np.where(gap_before <= gap_after, before, after)
        return np.where(np.minimum(gap_before, gap_after) <= within, rows, NO_RECORD)


def first_found(candidates: Sequence[Integers]) -> Integers:
    """For each sample, the first of its candidate rows that is a record."""
    return np.select([rows != NO_RECORD for rows in candidates], list(candidates), NO_RECORD)


def values_at(column: Floats, rows: Integers) -> Floats:
    return np.where(rows == NO_RECORD, np.nan, column[rows].astype(np.float64))


def _keys(places: Integers, hours: Integers) -> Integers:
    """Keys of different places lie further apart than any window."""
    return (places.astype(np.int64) << 32) + hours


def pm25_level(concentrations: Floats) -> Integers:
    """From 1 (cleanest) to 6."""
    return np.searchsorted(LEVEL_BOUNDS, concentrations, side="left") + 1


class AirRecords:
    """The records, indexed so that views are built only for the samples that are drawn.

    `stations` gives a city's, and `note` tells a reader of the results where the records are from.
    """

    def __init__(
        self,
        tables: Mapping[str, Arrays],
        stations: Callable[[str], Stations],
        files: Iterable[Path],
        air_path: Path,
        note: str,
    ) -> None:
        self._tables, self._stations, self._air_path, self.note = tables, stations, air_path, note
        self.version = short_hash("".join(map(file_sha256, files)))

        air, weather = self._tables["airquality"], self._tables["meteorology"]
        observed = air[POLLUTANTS[0]] >= 0
        if not observed.any():
            raise self._no_samples("no PM2.5 readings")
        self._air = {name: column[observed] for name, column in air.items()}
        self._pm25 = self._air[POLLUTANTS[0]]
        self._readings = Timeline(self._air["station_id"], self._air["time"])
        self._weather = Timeline(weather["id"], weather["time"])
        self._issues, self._forecasts = _index_forecasts(self._tables["weatherforecast"])
        self._samples: dict[tuple[str, int], Integers] = {}

    def samples(self, city: str, horizon: int) -> Integers:
        """The city's readings that have PM2.5 both at t and at t + h. No label is filled in."""
        if (city, horizon) not in self._samples:
            rows = np.flatnonzero(np.isin(self._air["station_id"], self._stations(city).codes))
            labelled = rows[self._reading_after(rows, horizon) != NO_RECORD]
            if not len(labelled):
                place = f"{city} (id {CITY_IDS[city]})"
                raise self._no_samples(f"no two PM2.5 readings {horizon} h apart in {place}")
            self._samples[city, horizon] = labelled
        return self._samples[city, horizon]

    def domain(self, city: str, horizon: int, samples: Integers) -> Domain:
        """Unscaled views of these samples, from records dated t or earlier."""
        stations, hours = self._stations(city), self._air["time"][samples]
        position = np.searchsorted(stations.codes, self._air["station_id"][samples])
        views = {
            "pollutants": self._pollutant_view(samples),
            "weather": self._weather_view(stations.weather_areas[:, position], hours),
            "forecast": self._forecast_view(stations.forecast_areas[:, position], hours, horizon),
        }
        labels = pm25_level(self._pm25[self._reading_after(samples, horizon)])
        persistence = pm25_level(self._pm25[samples])
        return Domain(city, views, labels, hours // 24, {"persistence": persistence})

    def _no_samples(self, lack: str) -> DataUnavailableError:
        return DataUnavailableError(
            f"{self._air_path} has {lack}. Move it away, and the published file will be used."
        )

    def _reading_after(self, rows: Integers, hours: int | Integers) -> Integers:
        later = np.asarray(self._air["time"][rows] + hours, dtype=np.int64)
        return self._readings.latest(self._air["station_id"][rows], later)

    def _pollutant_view(self, samples: Integers) -> Floats:
        """n x 9: log(1 + x) of six pollutants, PM2.5 at t - 1, and its 6 h and 24 h means."""
        last_day = values_at(self._pm25, self._reading_after(samples[:, None], -np.arange(24)))
        now = [values_at(self._air[name], samples) for name in POLLUTANTS]
        means = [np.nanmean(last_day[:, :span], axis=1) for span in (6, 24)]
        values = np.column_stack([*now, last_day[:, 1], *means])
        return np.log1p(np.where(values >= 0, values, np.nan))

    def _weather_view(self, areas: Integers, hours: Integers) -> Floats:
        """n x 31: temperature, pressure, humidity, wind speed, and the two categories."""
        rows = first_found([self._weather.latest(area, hours, WEATHER_AGE) for area in areas])
        numbers = ("temperature", "pressure", "humidity", "wind_speed")
        view = _conditions(self._tables["meteorology"], rows, numbers)
        pressure = view[:, numbers.index("pressure")]
        pressure[pressure < _LOWEST_HPA] *= _HPA_PER_MMHG
        return view

    def _forecast_view(self, areas: Integers, hours: Integers, horizon: int) -> Floats:
        """n x 30: the high and low temperatures, the wind level, and the two categories."""
        issues = [self._issues.latest(area, hours, FORECAST_AGE) for area in areas]
        rows = [self._forecasts.nearest(one, hours + horizon, FORECAST_OFFSET) for one in issues]
        numbers = ("up_temperature", "bottom_temperature", "wind_level")
        return _conditions(self._tables["weatherforecast"], first_found(rows), numbers)


@cache
def load_urban_air(prefer_extract: bool = False) -> AirRecords:
    """Every station in Microsoft's files, or in an extract of them."""
    paths = locate_tables(prefer_extract)
    tables = {table: read_table(table, path) for table, path in paths.items()}
    stations = partial(stations_of, cities=tables["city"], stations=tables["station"])
    is_extract = paths["airquality"].parent.name == EXTRACT
    note = f"from {'an extract of' if is_extract else 'the whole of'} Microsoft's files"
    return AirRecords(tables, stations, paths.values(), paths["airquality"], note)


def load_urban_nearby() -> AirRecords:
    return load_urban_air(prefer_extract=True)


def _index_forecasts(table: Arrays) -> tuple[Timeline, Timeline]:
    """Issues by area and hour of issue, and rows by issue and the hour that they speak of."""
    areas, issued = table["id"], table["time_forecast"]
    starts = np.append(True, (np.diff(areas) != 0) | (np.diff(issued) != 0))
    issue_of_row = np.cumsum(starts) - 1
    return Timeline(areas[starts], issued[starts]), Timeline(issue_of_row, table["time_future"])


def _conditions(table: Arrays, rows: Integers, numbers: Sequence[str]) -> Floats:
    sky = _indicators(values_at(table["weather"], rows), WEATHER_CODES)
    wind = _indicators(values_at(table["wind_direction"], rows), WIND_CODES)
    return np.column_stack([*(values_at(table[name], rows) for name in numbers), sky, wind])


def _indicators(values: Floats, codes: Sequence[int]) -> Floats:
    """One column per code. An absent or unknown code is NaN in all of them."""
    matches = values[:, None] == np.array(codes)
    return np.where(matches.any(axis=1, keepdims=True), matches, np.nan)
