"""Microsoft's tables: finding and parsing them, and the cities and stations that they list."""

from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np
import pandas as pd

from viewshift.datasets.cache import Arrays, cached_arrays
from viewshift.datasets.fetch import RemoteFile, fetch_listed, file_sha256, find_local, listed_files
from viewshift.errors import DataUnavailableError
from viewshift.types import Booleans, Floats, Integers

WHOLE, EXTRACT = "urban_air", "urban_air_nearby"
POLLUTANTS = tuple(f"{name}_Concentration" for name in ("PM25", "PM10", "NO2", "CO", "O3", "SO2"))
_SKY_AND_WIND = ("weather", "wind_direction")
WEATHER = (*_SKY_AND_WIND, "temperature", "pressure", "humidity", "wind_speed")
_FORMS = (".csv", ".csv.gz", ".zip")
# The data starts in May 2014; rows dated 1970 are a fault in the files.
_FIRST_YEAR = pd.Timestamp("2014")
_PARSER_VERSION = 2
CITY_IDS = {
    "Beijing": "001",
    "Shenzhen": "004",
    "Tianjin": "006",
    "Guangzhou": "009",
    "Qinhuangdao": "014",
    "Foshan": "026",
    "Huizhou": "028",
}
_CITIES_WITH_FORECASTS = ("Beijing", "Shenzhen", "Tianjin", "Guangzhou")


@dataclass(frozen=True)
class _Layout:
    ids: tuple[str, ...]
    times: tuple[str, ...]
    numbers: tuple[str, ...]
    tie_break: tuple[str, ...] = ()
    """Of rows with equal ids and times, the one with the least of these is kept."""


_LAYOUTS = {
    "city": _Layout(("city_id",), (), ("latitude", "longitude")),
    "station": _Layout(("station_id", "district_id"), (), ("latitude", "longitude")),
    "airquality": _Layout(("station_id",), ("time",), POLLUTANTS),
    "meteorology": _Layout(("id",), ("time",), WEATHER),
    "weatherforecast": _Layout(
        ("id",),
        ("time_forecast", "time_future"),
        (*_SKY_AND_WIND, "up_temperature", "bottom_temperature", "wind_level"),
        tie_break=("frequent",),
    ),
}


def place_code(identifier: str) -> int:
    """An id as a number. The leading 1 keeps its zeros, and so its length, apart."""
    return int(f"1{identifier}")


def city_code(city: str) -> int:
    return place_code(CITY_IDS[city])


def locate_tables(prefer_extract: bool) -> dict[str, Path]:
    extract = {
        table: path
        for table in ("airquality", "meteorology")
        if prefer_extract and (path := find_local(*(f"{EXTRACT}/{table}{f}" for f in _FORMS)))
    }
    if len(extract) == 1:
        raise DataUnavailableError(
            f"{next(iter(extract.values()))} is half of an extract, which needs both airquality "
            "and meteorology. Add the other beside it, or move it away to use the whole files."
        )
    return {table: extract.get(table) or whole_file(table) for table in _LAYOUTS}


def _published(table: str) -> RemoteFile:
    return next(f for name, f in listed_files().items() if name.startswith(f"{WHOLE}/{table}."))


def whole_file(table: str) -> Path:
    """A table as CSV, gzipped CSV or a zip. Only the listed form has a checksum."""
    published = _published(table)
    found = find_local(published.file, *(f"{WHOLE}/{table}{form}" for form in _FORMS))
    return (
        found if found and found.name != Path(published.file).name else fetch_listed(published.file)
    )


def read_table(table: str, path: Path) -> Arrays:
    """Its columns, sorted by ids and times, which are place codes and hours since 1970."""
    try:
        version = (_PARSER_VERSION, file_sha256(path))
        return cached_arrays(table, version, lambda: _parse(path, _LAYOUTS[table]))
    except (ValueError, OSError, EOFError, BadZipFile, ZlibError) as error:
        published, reason = _published(table), str(error).partition("\n")[0].rstrip(".")
        raise DataUnavailableError(
            f"The data file {path} is damaged, or is not Microsoft's {table} table ({reason}). "
            f"Move it away, or get the table from {published.url} and save it as "
            f"{path.parent.parent / published.file}"
        ) from None


def _parse(path: Path, layout: _Layout) -> Arrays:
    keys = [*layout.ids, *layout.times]
    types = dict.fromkeys(keys, "str")
    types |= dict.fromkeys([*layout.numbers, *layout.tie_break], "float32")
    frame = pd.read_csv(path, usecols=list(types), dtype=types, encoding="utf-8-sig")
    frame = frame.dropna(subset=keys)
    for name in keys:
        # Few of the texts differ, so each distinct one is converted once.
        positions, texts = pd.factorize(frame[name])
        values = list(map(place_code, texts)) if name in layout.ids else hours_since_1970(texts)
        frame[name] = np.asarray(values, dtype=np.int32)[positions]
    frame = frame[(frame[keys] >= 0).all(axis=1)]
    if frame.empty:
        raise ValueError("it has no rows")
    frame = frame.sort_values([*keys, *layout.tie_break], kind="stable").drop_duplicates(keys)
    return {name: frame[name].to_numpy() for name in [*keys, *layout.numbers]}


def hours_since_1970(texts: pd.Index) -> list[int]:
    """Rounded up, so that a record never counts as known early. A false date gives -1."""
    times = pd.to_datetime(texts, format="ISO8601").ceil("h")
    hours = times.to_numpy().astype("datetime64[h]").astype(np.int64)
    return list(np.where(times >= _FIRST_YEAR, hours, -1))


@dataclass(frozen=True)
class Stations:
    """A city's stations in order, and the areas whose records each uses, by preference."""

    codes: Integers
    weather_areas: Integers
    """Areas x stations."""
    forecast_areas: Integers
    """Areas x stations."""


def stations_of(city: str, cities: Arrays, stations: Arrays) -> Stations:
    """A station uses its district's weather and forecasts, or else its city's.

    A city with no forecasts gets the nearest such city's, at the nearest station's district.
    """
    lender = min(_CITIES_WITH_FORECASTS, key=lambda other: _city_distance(cities, city, other))
    own, lent = _in_city(stations, city), _in_city(stations, lender)
    districts = stations["district_id"]
    forecast_districts = districts[own]
    if lender != city:
        nearest = _distances(stations, own, lent).argmin(axis=1)
        forecast_districts = districts[lent][nearest]
    return Stations(
        codes=stations["station_id"][own],
        weather_areas=np.stack([districts[own], np.full(own.sum(), city_code(city))]),
        forecast_areas=np.stack([forecast_districts, np.full(own.sum(), city_code(lender))]),
    )


def _in_city(stations: Arrays, city: str) -> Booleans:
    return _listed(stations["station_id"] // 1000 == city_code(city), city, "station")


def _city_distance(cities: Arrays, *pair: str) -> float:
    rows = (_listed(cities["city_id"] == city_code(city), city, "city") for city in pair)
    return float(_distances(cities, *rows).item())


def _listed(rows: Booleans, city: str, table: str) -> Booleans:
    if not rows.any():
        raise DataUnavailableError(
            f"The {table} table in urban_air has no row for {city} (id {CITY_IDS[city]}). "
            "Move it away, and the published one will be used."
        )
    return rows


def _distances(table: Arrays, first: Booleans, second: Booleans) -> Floats:
    """In degrees of latitude, on a flat map, which is enough to tell the nearest."""
    north, east = table["latitude"], table["longitude"]
    northward = north[first, None] - north[second]
    eastward = (east[first, None] - east[second]) * np.cos(np.radians(north[first, None]))
    return np.asarray(np.hypot(northward, eastward))
