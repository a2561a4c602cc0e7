"""Ordinary tables from the UCI Machine Learning Repository, each divided into domains."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.io.arff import loadarff

from viewshift.datasets.fetch import fetch_listed
from viewshift.tasks import Domain

_PHISHING_VIEWS = {
    "address-bar": slice(0, 12),
    "abnormality": slice(12, 18),
    "html-and-script": slice(18, 23),
    "domain": slice(23, 30),
}
_CENSUS_COLUMNS = (
    *("age", "employer", "sampling_weight", "education", "years_of_education", "marriage"),
    *("occupation", "relationship", "race", "sex", "gain", "loss", "hours", "country", "income"),
)
_CENSUS_NUMBERS = ["age", "years_of_education", "gain", "loss", "hours"]
_CENSUS_CATEGORIES = ["employer", "education", "marriage", "occupation", "relationship", "race"]


@cache
def load_mushroom(domain: str) -> Domain:
    """By the stalk's shape: 22 attributes, one-hot. That shape is one, and "?" is a category."""
    table = pd.read_csv(fetch_listed("mushroom/agaricus-lepiota.data"), header=None)
    stalk_shape = table[10]
    rows = stalk_shape == {"enlarging": "e", "tapering": "t"}[domain]
    labels = table.pop(0).map({"e": "edible", "p": "poisonous"})
    indicators = pd.get_dummies(table)[rows].to_numpy(float)
    return Domain(domain, {"attributes": indicators}, labels[rows].to_numpy(str))


@cache
def load_phishing(domain: str) -> Domain:
    """Websites by kind of address: 30 columns of -1, 0 and 1, in the publishers' four groups."""
    records, _ = loadarff(fetch_listed("phishing/Training_Dataset.arff"))
    table = np.array(records.tolist(), dtype=np.float64)
    # The publishers code whatever suggests phishing, as an IP address does, as -1.
    table = table[table[:, 0] == {"named": 1, "ip": -1}[domain]]
    views = {name: table[:, columns] for name, columns in _PHISHING_VIEWS.items()}
    return Domain(domain, views, np.where(table[:, -1] > 0, "legitimate", "phishing"))


@cache
def load_adult(domain: str) -> Domain:
    """Incomes by sex or country: five numbers, then six categories, one-hot. "?" is a category."""
    file = fetch_listed("adult/adult.data")
    table = pd.read_csv(file, names=_CENSUS_COLUMNS, skipinitialspace=True)
    rows = {
        "men": table["sex"] == "Male",
        "women": table["sex"] == "Female",
        "US": table["country"] == "United-States",
        "abroad": ~table["country"].isin(["United-States", "?"]),
    }[domain]
    indicators = pd.get_dummies(table[_CENSUS_CATEGORIES])
    columns = np.hstack([table[_CENSUS_NUMBERS], indicators], dtype=np.float64)
    return Domain(domain, {"census": columns[rows]}, table["income"][rows].to_numpy(str))


@cache
def load_wine(domain: str) -> Domain:
    """11 measurements of the "red" or the "white" wines. A quality of 6 or more is "good"."""
    file = fetch_listed(f"wine_quality/winequality-{domain}.csv")
    table = np.loadtxt(file, delimiter=",", skiprows=1)
    labels = np.where(table[:, -1] >= 6, "good", "poor")
    return Domain(domain, {"chemistry": table[:, :-1]}, labels)


@cache
def load_heart(domain: str) -> Domain:
    """A hospital's first ten findings; the other three are mostly missing outside Cleveland.

    A missing value is NaN, and so is a blood pressure or cholesterol of 0.
    """
    stem = "hungarian" if domain == "Hungary" else domain.lower()
    file = fetch_listed(f"heart_disease/processed.{stem}.data")
    table = np.genfromtxt(file, delimiter=",", skip_header=int(domain == "Hungary"))
    pressure_and_cholesterol = table[:, 3:5]
    pressure_and_cholesterol[pressure_and_cholesterol == 0] = np.nan
    labels = np.where(table[:, -1] > 0, "disease", "healthy")
    return Domain(domain, {"findings": table[:, :10]}, labels)


@cache
def load_bank(domain: str) -> Domain:
    """Calls of the "early" or the "late" period: eight numbers, then ten categories, one-hot.

    `nr.employed` dates a call and so divides the periods. `duration` is known only after the call,
    and would give the answer away. Both are left out, as is one row with a field too few.
    """
    table = pd.read_csv(fetch_listed("bank/bank-additional.csv"), sep=";", skiprows=[781])
    rows = (table.pop("nr.employed") > 5150) == {"early": True, "late": False}[domain]
    labels = table.pop("y")[rows].to_numpy(str)
    columns = pd.get_dummies(table.drop(columns="duration"))[rows].to_numpy(float)
    return Domain(domain, {"calls": columns}, labels)
