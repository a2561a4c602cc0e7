"""Small files in Microsoft's format."""

import numpy as np
import pandas as pd

from viewshift.datasets.urban.tables import CITY_IDS, POLLUTANTS

START = pd.Timestamp("2014-06-01")
COORDINATES = [(39.9, 116.4), (22.5, 114.1), (39.1, 117.2), (23.1, 113.3)]
COORDINATES += [(39.9, 119.6), (23.0, 113.1), (23.1, 114.4)]
FORECAST_AREAS = ("00101", "004", "00601", "009")


def at(hour):
    return START + pd.Timedelta(hours=hour)


def generate_tables(seed=0):
    """Temperatures hold hours: a record's own, and for a forecast's low that of its issue."""
    rng, ids = np.random.default_rng(seed), list(CITY_IDS.values())
    places = pd.DataFrame(COORDINATES, columns=["latitude", "longitude"])
    air = pd.DataFrame(
        [(f"{city}001", at(t), *rng.integers(1, 300, 6)) for city in ids for t in range(120)],
        columns=["station_id", "time", *POLLUTANTS],
    ).astype(dict.fromkeys(POLLUTANTS, float))
    weather = pd.DataFrame(
        [(f"{city}01", at(t), t) for city in ids for t in range(0, 120, 6)],
        columns=["id", "time", "temperature"],
    ).assign(weather=2, pressure=750, humidity=np.nan, wind_speed=1, wind_direction=13)
    forecasts = pd.DataFrame(
        [
            (area, at(issue), at(issue + lead), issue + lead, issue)
            for area in FORECAST_AREAS
            for issue in (10, 20, 60)
            for lead in (6, 12, 18)
        ],
        columns=["id", "time_forecast", "time_future", "up_temperature", "bottom_temperature"],
    ).assign(frequent=6, weather=1, wind_direction=4, wind_level=lambda f: f["id"].astype(int))
    return {
        "city": places.assign(city_id=ids, name_chinese="市"),
        "station": places.assign(
            station_id=[f"{city}001" for city in ids], district_id=[f"{city}01" for city in ids]
        ),
        "airquality": air,
        "meteorology": weather,
        "weatherforecast": forecasts,
    }


def write_tables(tables, folder):
    """In forms other than the listed ones, whose checksums would be verified."""
    folder.mkdir(exist_ok=True)
    for name, table in tables.items():
        form = {"airquality": ".zip", "city": ".zip", "station": ".csv.gz"}.get(name, ".csv")
        table.to_csv(folder / f"{name}{form}", index=False, na_rep="NULL", encoding="utf-8-sig")
