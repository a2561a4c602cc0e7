"""Features that were extracted elsewhere and put in a data folder, to spare running a network."""

from collections.abc import Callable

from viewshift.datasets.cache import Arrays, read_arrays
from viewshift.datasets.locations import find_local
from viewshift.errors import DataUnavailableError


def stored_features(file: str, items: str, fits: Callable[[Arrays], bool]) -> Arrays | None:
    """The file's arrays, or None if it is absent. It has no checksum, so `fits` must vouch for it.

    `items` is what they are features of, such as "reviews".
    """
    if not (path := find_local(file)):
        return None
    if not fits(stored := read_arrays(path) or {}):
        raise DataUnavailableError(
            f"The data file {path} is damaged, or is not of these {items}. It has no download: "
            f"move it away, and the features will be extracted from the {items}."
        )
    return stored
