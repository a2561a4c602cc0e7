"""One hourly series for each of the MVT-DAE paper's cities, as Cai et al. (AAAI 2021) cut them."""

from functools import cache

import numpy as np
import pandas as pd

from viewshift.datasets.cache import Arrays
from viewshift.datasets.fetch import fetch_listed
from viewshift.datasets.urban.samples import AirRecords
from viewshift.datasets.urban.tables import (
    POLLUTANTS,
    WEATHER,
    Stations,
    city_code,
    hours_since_1970,
    place_code,
    read_table,
    whole_file,
)

# Whose forecasts a series gets, by preference. Beijing's station is in Chaoyang, and the other
# stations are unknown. Tianjin as a whole has none before 8 August 2014, but central Heping has.
_FORECAST_AREAS = {
    "Beijing": ("00105", "001"),
    "Shenzhen": ("004",),
    "Tianjin": ("006", "00605"),
    "Guangzhou": ("009",),
}
# The files hold (x - offset) / span, with one span and offset for all cities.
_SPANS_AND_OFFSETS = {
    "PM10_Concentration": (792, 1),
    "NO2_Concentration": (234, 0),
    "CO_Concentration": (15.869, 0),
    "O3_Concentration": (367, 0),
    "SO2_Concentration": (499, 0),
    "temperature": (51, -11),
    "pressure": (61, 980),
    "humidity": (100, 0),
    "wind_speed": (43.2, 0),
}


@cache
def load_city_series() -> AirRecords:
    """The four series and Microsoft's forecasts. Each series stands under its city's id."""
    paths, series = [], {}
    for city in _FORECAST_AREAS:
        parts = [fetch_listed(f"urban_cities/{city}_{part}.csv") for part in ("train", "test")]
        paths += parts
        rows = pd.concat(pd.read_csv(path, index_col=0) for path in parts)
        series[city_code(city)] = _in_own_units(rows)
    forecasts = whole_file("weatherforecast")
    tables = {
        "airquality": _measured(series, "station_id", POLLUTANTS),
        "meteorology": _measured(series, "id", WEATHER),
        "weatherforecast": read_table("weatherforecast", forecasts),
    }
    note = "from a third party's copy of one station a city, less the hours that it filled in"
    return AirRecords(tables, _one_station, [*paths, forecasts], paths[0].parent, note)


def _one_station(city: str) -> Stations:
    code, areas = city_code(city), [[place_code(area)] for area in _FORECAST_AREAS[city]]
    return Stations(np.array([code]), np.array([[code]]), np.array(areas))


def _in_own_units(series: pd.DataFrame) -> pd.DataFrame:
    """Indexed by hour. No reading has over three decimals, so rounding gives it back exactly."""
    readings = {
        name: (series[name] * span + offset).round(3)
        for name, (span, offset) in _SPANS_AND_OFFSETS.items()
    }
    return series.assign(**readings).set_axis(hours_since_1970(series.index)).sort_index()


def _measured(series: dict[int, pd.DataFrame], place: str, columns: tuple[str, ...]) -> Arrays:
    """A table of these columns, sorted by place and hour, without the hours filled forward.

    The files do not mark those hours. They are known by repeating the hour before in every column.
    """
    parts = []
    for code in sorted(series):
        readings = series[code][list(columns)]
        is_filled = (readings == readings.shift()).all(axis=1)
        parts.append(readings[~is_filled].assign(**{place: code}))
    table = pd.concat(parts).reset_index(names="time")
    return {name: table[name].to_numpy() for name in table.columns}
