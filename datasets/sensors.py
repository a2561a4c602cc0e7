"""Sensor recordings whose domains are batches of months or people."""

from functools import cache

import numpy as np
import pandas as pd

from viewshift.datasets.fetch import fetch_listed, listed_files
from viewshift.tasks import Domain

_GAS_SENSORS = 16
# Among each sensor's eight features.
_GAS_VIEWS = {"steady-state": slice(0, 2), "rise": slice(2, 5), "decay": slice(5, 8)}


@cache
def load_gas_drift(domain: str) -> Domain:
    """Six gases, as read by 16 chemical sensors that drift from one batch to the next.

    A line is "gas;concentration 1:value ... 128:value". The concentration is no feature.
    """
    fields = np.loadtxt(fetch_listed(f"gas_drift/{domain}.dat"), dtype=str)
    gases = np.char.partition(fields[:, 0], ";")[:, 0].astype(np.int64)
    values = np.char.partition(fields[:, 1:], ":")[..., 2].astype(np.float64)
    by_sensor = values.reshape(len(gases), _GAS_SENSORS, -1)
    views = {
        name: by_sensor[..., part].reshape(len(gases), -1) for name, part in _GAS_VIEWS.items()
    }
    return Domain(domain, views, gases)


_BODY_SENSORS = ("belt", "arm", "dumbbell", "forearm")
# The columns that begin otherwise are summaries of a window, or leak the label.
_READINGS = ("roll_", "pitch_", "yaw_", "total_accel_", "gyros_", "accel_", "magnet_")
# One faulty reading, 139 deviations out, would set the scale of several columns.
_SPIKE = 5372


@cache
def load_weight_lifting(domain: str) -> Domain:
    """One person's dumbbell curls, correct or with one of four faults, as 13 readings a sensor.

    A window's rows are near copies, so they are resampled together.
    """
    rows = _curls().loc[lambda table: table["user_name"] == domain]
    views = {sensor: rows.filter(like=f"_{sensor}").to_numpy(float) for sensor in _BODY_SENSORS}
    return Domain(domain, views, rows["classe"].to_numpy(str), rows["num_window"].to_numpy())


@cache
def _curls() -> pd.DataFrame:
    file = fetch_listed("weight_lifting/pml-training.csv.gz")
    wanted = (*_READINGS, "user_name", "num_window", "classe")
    return pd.read_csv(file, usecols=lambda name: name.startswith(wanted)).drop(index=_SPIKE)


_PREFIXES = {
    "accelerometer": "raw_acc:",
    "gyroscope": "proc_gyro:",
    "magnetometer": "raw_magnet:",
    "watch": "watch_acceleration:",
    "audio": "audio_naive:",
}
_POSTURES = {
    "label:LYING_DOWN": "lying",
    "label:SITTING": "sitting",
    "label:OR_standing": "standing",
    "label:FIX_walking": "walking",
}
# A posture lasts, so errors come in runs. Standard errors grow with the block up to this length.
_BLOCK_SECONDS = 3 * 3600


@cache
def load_extrasensory(domain: str) -> Domain:
    """One person's minutes with exactly one posture, from sensors that come and go."""
    wanted = ("timestamp", *_PREFIXES.values(), *_POSTURES)
    file = fetch_listed(_people_files()[domain])
    table = pd.read_csv(file, usecols=lambda name: name.startswith(wanted))
    reported = table[list(_POSTURES)].eq(1).to_numpy()
    has_one = reported.sum(axis=1) == 1
    views = {
        view: table.loc[has_one, table.columns.str.startswith(prefix)].to_numpy(float)
        for view, prefix in _PREFIXES.items()
    }
    labels = np.array(list(_POSTURES.values()))[reported[has_one].argmax(axis=1)]
    units = table["timestamp"].to_numpy(np.int64)[has_one] // _BLOCK_SECONDS
    return Domain(domain, views, labels, units)


def _people_files() -> dict[str, str]:
    """People are numbered in the order of the identifiers that name their files."""
    names = sorted(name for name in listed_files() if name.startswith("extrasensory/"))
    return {f"person{number}": name for number, name in enumerate(names, start=1)}
