"""ARFF and svmlight: the text formats of machine-learning programs."""

import io
import re
from itertools import count
from pathlib import Path

import arff
import pandas as pd

from viewshift.datasets.tables import limits
from viewshift.datasets.tables.delimited import count_lines, text_lines
from viewshift.datasets.tables.options import Naming, ReadOptions
from viewshift.datasets.tables.table import UserTable
from viewshift.errors import InputError

_DATE_TYPE = re.compile(r"""(?i)^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)date\b.*""")


def read_arff(path: Path, options: ReadOptions) -> UserTable:
    """A nominal attribute holds categories, even if they are written as numbers."""
    n_lines = count_lines(path)
    numbers = count(options.skip_rows + 1)
    lines = (line.strip().expandtabs(1) for line in text_lines(path, options) if next(numbers))
    try:
        # The library knows no dates, and their text is all that is needed of them.
        dateless = (_DATE_TYPE.sub(r"\1string", line) for line in lines)
        contents = arff.load(dateless, return_type=arff.DENSE_GEN)
        types = dict(contents["attributes"])
        limits.check_shape(str(path), n_lines - len(types), len(types))
        frame = pd.DataFrame(contents["data"], columns=list(types))
    except arff.ArffException as error:
        error.line = next(numbers) - 1
        raise InputError(f"{path} is not valid ARFF: {error}") from None
    frame = frame.astype({name: "category" for name in types if isinstance(types[name], list)})
    return UserTable(str(path), frame.set_axis(frame.index + 1), stated_decimal=".")


def read_svmlight(path: Path, options: ReadOptions, naming: Naming) -> UserTable:
    """The label, and a column `x7` for each index 7 that some line has."""
    from sklearn.datasets import load_svmlight_file

    count_lines(path)
    text = "\n".join(line.strip() for line in text_lines(path, options))
    try:
        rows, labels = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"{path} is not valid svmlight ({str(error)[:150]}); each line needs one number as "
            "its label, then INDEX:VALUE pairs with rising indices."
        ) from None
    used = sorted(set(rows.indices.tolist()))
    limits.check_shape(str(path), len(labels), len(used))
    frame = pd.DataFrame(rows[:, used].toarray(), columns=[f"x{index}" for index in used])
    frame.insert(0, naming.label, labels)
    return UserTable(str(path), frame.set_axis(frame.index + 1), omits_zeros=True)
