"""Generated tables of the kind that users bring."""

import numpy as np
import pandas as pd

from viewshift.datasets.tables.inputs import read_inputs
from viewshift.datasets.tables.options import ColumnSpec, ReadOptions

CLASSES = np.array(["good", "moderate", "unhealthy"])
WEATHER = ["temp", "pressure", "wind"]
VIEWS = {"air": ["pm_*"], "weather": WEATHER}
VIEW_FLAGS = ["--view", "air=pm_*", "--view", "weather=temp,pressure,wind"]


def city(n_rows=60, seed=0, warmer=0.0):
    """Air quality by the hour. Every ninth row lacks the weather."""
    rng = np.random.default_rng(seed)
    level = np.arange(n_rows) % 3
    frame = pd.DataFrame(
        {
            "time": pd.date_range("2020-01-01", periods=n_rows, freq="h").strftime(
                "%Y-%m-%d %H:%M"
            ),
            "pm_now": rng.normal(30 + 40 * level, 6).round(1),
            "pm_mean": rng.normal(40 + 30 * level, 8).round(1),
            "temp": rng.normal(warmer, 5, n_rows).round(1),
            "pressure": rng.normal(1010, 6, n_rows).round(1),
            "wind": rng.choice(["NE", "SW", "calm"], n_rows),
            "air": CLASSES[level],
        }
    )
    frame.loc[::9, WEATHER] = np.nan
    return frame


def orders(n_rows, n_shops, seed=0):
    """Ten numbers, and a column of categories for each of `n_shops`. Both bear on the label."""
    rng = np.random.default_rng(seed)
    numbers = rng.normal(size=(n_rows, 10))
    frame = pd.DataFrame(50 + seed + 10 * numbers.round(3)).add_prefix("x")
    score = numbers[:, :3].sum(axis=1)
    for position, n_values in enumerate(n_shops):
        shop = rng.integers(n_values, size=n_rows)
        frame[f"shop{position}"] = np.char.add("s", shop.astype(str))
        score += shop % 3 - 1
    return frame.assign(label=np.where(score > 0, "kept", "returned"))


def save(frame, path, **options):
    if path.suffix == ".xlsx":
        frame.to_excel(path, index=False, **options)
    elif path.suffix == ".parquet":
        frame.to_parquet(path, **options)
    else:
        frame.to_csv(path, index=False, **options)
    return path


def write(path, text):
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def pair_of(source, target=None, label="air", reading=None, **spec):
    """Both may be paths or data frames. The target is the source unless it is given."""
    target = source if target is None else target
    return read_inputs(
        source, target, ColumnSpec(label, **spec), ReadOptions(**reading or {})
    ).pair()
