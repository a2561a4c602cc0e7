"""A fitted method with its preprocessing, which labels further rows."""

import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import pandas as pd

from viewshift.datasets.tables.cells import distinct_keys, value_key
from viewshift.datasets.tables.encoding import Encoded, encode, scaled, scaled_columns
from viewshift.datasets.tables.inputs import read_later
from viewshift.datasets.tables.options import ReadOptions
from viewshift.datasets.tables.reading import TableLike
from viewshift.datasets.tables.schema import Schema
from viewshift.datasets.tables.table import UserTable
from viewshift.errors import InputError
from viewshift.model_file import load_model, save_model
from viewshift.numerics.matrices import side_by_side
from viewshift.predictor.calibration import Labelling, ScaledClassifier
from viewshift.predictor.warnings import (
    BLIND_SPOT,
    Seen,
    accuracy_text,
    collapse,
    departures,
    wide_range,
)
from viewshift.preprocessing import fit_scaler
from viewshift.progress import step
from viewshift.suggestions import suggest_rows
from viewshift.trust import ExpectedAccuracy
from viewshift.types import Booleans, Floats, Integers, Matrix

logger = logging.getLogger(__name__)

# For a batch to get an expected accuracy of its own.
FEWEST_ROWS = 50


@dataclass(frozen=True, repr=False)
class Predictor:
    """A fitted method, and all that is needed to give it the rows of another table.

    `fit_predictor` makes one, and `Predictor.load` reads one from a model file. Its methods take
    rows as a path, a data frame or one of its rows, or a dict of values or of columns. They treat
    them as the target's, and answer under a data frame's own index, or a file's row numbers.

    Attributes
    ----------
    method : str
        The method's name, as in `viewshift list`.
    estimator : TransferClassifier
        The fitted method itself.
    summary : list of str
        What `fit` printed: what it understood of the tables, what it chose, and its warnings.
    expected_accuracy : ExpectedAccuracy
        Its `estimate`, `low` and `high`, from 0 to 1, for the target that it was fitted on.
    class_shares : dict
        Each class's estimated share of that target. Like `expected_accuracy`, it is None if the
        model's file holds no calibration.
    class_values : list
        The classes as the source has them, in the order of the probabilities' columns.

    Examples
    --------
    >>> import pandas as pd
    >>> from viewshift.benchmarks import Predictor, fit_predictor
    >>> source = pd.DataFrame({"size": [1, 2, 3, 7, 8, 9] * 5, "kind": list("aaabbb") * 5})
    >>> target = pd.DataFrame({"size": [2.5, 7.5]})
    >>> fit_predictor(source, target, "kind").save("sizes.model")  # doctest: +SKIP
    >>> Predictor.load("sizes.model").predict(target)["prediction"].tolist()  # doctest: +SKIP
    ['a', 'b']
    """

    method: str
    classifier: ScaledClassifier
    """The method with its scaling and its calibration."""
    classes: dict[str, Any]
    """By the name that the estimator knows: the user's own value."""
    source_shares: Floats | None
    seen: dict[str, Seen]
    """By column: what fitting saw of it."""
    summary: list[str]

    def __repr__(self) -> str:
        shown = ("method", "estimator", "expected_accuracy", "class_shares")
        return f"Predictor({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"

    @step("Labelling the rows")
    def predict(
        self,
        data: TableLike,
        reading: ReadOptions | None = None,
        *,
        probabilities: bool = False,
        review_share: float | None = None,
    ) -> pd.DataFrame:
        """Label rows, and log a warning if they are unlike those that fitting saw.

        Parameters
        ----------
        data : path, DataFrame, Series or dict
            The rows, with the columns that the source had.
        reading : ReadOptions, default=None
            How to read them, if they are in a file.
        probabilities : bool, default=False
            Whether to add a column "probability_CLASS" for each class.
        review_share : float, default=None
            From 0 to 1. Adds a column "review" that marks this share of the rows, the least sure.

        Returns
        -------
        DataFrame
            Each row's "prediction", and as "confidence" the chance that it is right.
        """
        table = read_later(data, self.schema, reading)
        return self.predict_table(table, probabilities=probabilities, review_share=review_share)

    @step("Labelling the rows")
    def predict_table(
        self, table: UserTable, *, probabilities: bool = False, review_share: float | None = None
    ) -> pd.DataFrame:
        """Label rows that have been read already.

        Parameters
        ----------
        table : UserTable
            The rows, as a command has read them.
        probabilities : bool, default=False
            As for `predict`.
        review_share : float, default=None
            As for `predict`.

        Returns
        -------
        DataFrame
            What `predict` gives.
        """
        if review_share is not None and not 0 <= review_share <= 1:
            raise InputError(f"The share to review must be from 0 to 1, not {review_share}.")
        if probabilities or review_share is not None:
            self._require_probabilities()
        views = self._encode(table).views
        found, classes = self.label(views), self.class_values
        self._log_expected_accuracy(views, found)
        columns: dict[str, Any] = {"prediction": [classes[code] for code in found.labels]}
        confidence = found.probabilities[np.arange(len(table)), found.labels]
        if self.classifier.has_probabilities:
            columns["confidence"] = confidence.round(4)
        if probabilities:
            names = (f"probability_{name}" for name in classes)
            columns |= zip(names, found.probabilities.round(4).T, strict=True)
        if review_share is not None:
            ranks = np.argsort(np.argsort(confidence, kind="stable"))
            columns["review"] = ranks < np.ceil(round(review_share * len(table), 6))
        return pd.DataFrame(columns, index=table.frame.index)

    @step("Labelling the rows")
    def predict_proba(self, data: TableLike, reading: ReadOptions | None = None) -> pd.DataFrame:
        """Give each class's calibrated probability. The prediction's is the largest.

        Parameters
        ----------
        data : path, DataFrame, Series or dict
            The rows, with the columns that the source had.
        reading : ReadOptions, default=None
            How to read them, if they are in a file.

        Returns
        -------
        DataFrame
            A row for each row, and a column for each class.
        """
        self._require_probabilities()
        table = read_later(data, self.schema, reading)
        found = self.label(self._encode(table).views)
        return pd.DataFrame(found.probabilities, table.frame.index, self.class_values)

    @step("Estimating the accuracy")
    def estimate_accuracy(
        self, data: TableLike, reading: ReadOptions | None = None
    ) -> ExpectedAccuracy:
        """Say what accuracy to expect on these rows, whose labels are not read.

        Parameters
        ----------
        data : path, DataFrame, Series or dict
            The rows, with the columns that the source had.
        reading : ReadOptions, default=None
            How to read them, if they are in a file.

        Returns
        -------
        ExpectedAccuracy
            An `estimate` and a range from `low` to `high`, each from 0 to 1.
        """
        if self.expected_accuracy is None:
            raise InputError("This model was saved without a calibration; fit it again.")
        views = self._encode(read_later(data, self.schema, reading)).views
        return self.expectation(views, self.label(views))

    @step("Picking rows")
    def suggest(
        self, rows: TableLike, n: int = 20, reading: ReadOptions | None = None
    ) -> pd.DataFrame:
        """Pick the rows that are most worth labelling by hand.

        Parameters
        ----------
        rows : path or DataFrame
            The rows to choose from. If some have a label, only the others are offered.
        n : int, default=20
            How many to pick.
        reading : ReadOptions, default=None
            How to read them, if they are in a file.

        Returns
        -------
        DataFrame
            Those rows, the most useful first.
        """
        table = read_later(rows, self.schema, reading)
        return table.frame.iloc[self.suggest_positions(table, n)]

    @step("Picking rows")
    def suggest_positions(self, table: UserTable, n: int) -> Integers:
        """Pick among rows that have been read already, as `suggest` does.

        Parameters
        ----------
        table : UserTable
            The rows, as a command has read them.
        n : int
            How many to pick.

        Returns
        -------
        ndarray of int
            Their positions in the table.
        """
        encoded = self._encode(table)
        offered = encoded.has_values
        if (unlabelled := offered & ~self._has_label(table)).any():
            offered = unlabelled
        if not offered.any():
            raise InputError(
                f"{table.origin} has no value in any view, so no row is worth a label."
            )
        views = {name: view[offered] for name, view in encoded.views.items()}
        probabilities = self.label(views).probabilities
        if self.schema["sparse_views"]:
            # `suggest_rows` standardises a dense matrix only.
            scaler = fit_scaler("source", views, views, scaled_columns(self.schema))
            views = scaled(views, "target", scaler, self.schema)
        chosen = suggest_rows(probabilities, side_by_side([*views.values()]), n)
        return np.flatnonzero(offered)[chosen]

    @step("Saving the model")
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, which holds data and no code.

        Parameters
        ----------
        path : str or Path
            The file to write. One that is there is replaced only once the new one is whole.
        """
        save_model(path, {field.name: getattr(self, field.name) for field in fields(self)})

    @classmethod
    @step("Opening the model")
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a model file that `save` or `viewshift fit` wrote.

        Parameters
        ----------
        path : str or Path
            The model file.

        Returns
        -------
        Predictor
            The model, which predicts as it did when it was saved.
        """
        contents = load_model(path)
        if set(contents) != {field.name for field in fields(cls)}:
            raise InputError(f"{path} holds no columns and scaling; `viewshift fit` saves those.")
        return cls(**contents)

    @property
    def estimator(self) -> Any:
        return self.classifier.estimator

    @property
    def schema(self) -> Schema:
        return self.classifier.schema

    @property
    def expected_accuracy(self) -> ExpectedAccuracy | None:
        return self.classifier.expected_accuracy_

    @property
    def class_shares(self) -> dict[Any, float] | None:
        if (shares := self.classifier.class_shares_) is None:
            return None
        return dict(zip(self.class_values, map(float, shares), strict=True))

    @property
    def class_values(self) -> list[Any]:
        return [self.classes.get(name, name) for name in self.estimator.classes_.tolist()]

    @property
    def label_column(self) -> str:
        return str(self.schema["naming"]["label"])

    def label(self, views: Mapping[str, Matrix]) -> Labelling:
        """Label rows that have been encoded already.

        Parameters
        ----------
        views : dict
            Each view's matrix, encoded by the model's schema and not yet scaled.

        Returns
        -------
        Labelling
            Each row's position in `class_values`, its probabilities and its chance of being right.
        """
        return self.classifier.label(views)

    def expectation(self, views: Mapping[str, Matrix], found: Labelling) -> ExpectedAccuracy:
        """Say what accuracy to expect of the labels that `label` gave.

        Parameters
        ----------
        views : dict
            Each view's matrix, encoded by the model's schema and not yet scaled.
        found : Labelling
            What `label` gave for them.

        Returns
        -------
        ExpectedAccuracy
            An estimate and a range.
        """
        return self.classifier.expected_accuracy(views, found)

    def _require_probabilities(self) -> None:
        if not self.classifier.has_probabilities:
            raise InputError("This model was saved without probabilities; fit it again.")

    @step("Examining the columns")
    def _encode(self, table: UserTable) -> Encoded:
        encoded = encode(table, self.schema)
        for note in (*table.notes, *encoded.notes):
            logger.warning("Note: %s", note)
        if (empty := ~encoded.has_values).any():
            logger.warning(
                "Note: %s: rows with no value in any view get a mere guess (%d of %d).",
                table.place(int(empty.argmax())), empty.sum(), len(table),
            )  # fmt: skip
        for warning in departures(self.schema, self.seen, encoded.views):
            logger.warning("%s", warning)
        return encoded

    def _log_expected_accuracy(self, views: Mapping[str, Matrix], found: Labelling) -> None:
        n_rows = len(found.labels)
        if self.source_shares is None or n_rows < FEWEST_ROWS:
            return
        expected = self.expectation(views, found)
        logger.info("Expected accuracy on these rows: %s.\n%s", accuracy_text(expected), BLIND_SPOT)
        collapsed = collapse(found.labels, self.class_values, self.source_shares)
        for warning in wide_range(expected, n_rows) + collapsed:
            logger.warning("%s", warning)

    def _has_label(self, table: UserTable) -> Booleans:
        if not table.has(self.label_column):
            return np.zeros(len(table), dtype=bool)
        codes, _, keys = distinct_keys(table.column(self.label_column))
        return np.isin(keys, [value_key(str(value)) for value in self.class_values])[codes]
