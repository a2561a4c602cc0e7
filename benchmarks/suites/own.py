"""A suite of the arrays or data frames that a user has in memory."""

from collections.abc import Mapping, Sequence
from typing import Any

from viewshift.benchmarks.suites.own_domains import OwnDomains
from viewshift.benchmarks.suites.suite import Suite
from viewshift.benchmarks.suites.user_recipe import check_suite_name
from viewshift.benchmarks.suites.user_tasks import UserTasks, pair_tasks
from viewshift.datasets.tables.options import Roles, as_list
from viewshift.errors import InputError


def own_suite(
    domains: Mapping[str, tuple[Any, Any]],
    name: str = "own",
    tasks: Sequence[str | tuple[str, str]] | None = None,
    scale: str = "source",
    *,
    description: str = "",
    categories: Sequence[str] = (),
    ignore: Sequence[str] = (),
    text: Sequence[str] = (),
    text_encoder: str | None = None,
) -> Suite:
    """Make a suite of your own data, which `run` takes like a built-in one.

    Each seed draws 80% of each source class, and the whole target. The suite takes every protocol,
    such as `held_out`, as an option. The data is copied.

    Parameters
    ----------
    domains : dict
        Two or more `(X, y)` pairs by name. `X` is an array, a sparse matrix or a data frame, or a
        list or dict of these with one for each view; NaN marks a gap. `y` holds a class for each
        row, in the rows' order. It may be None for a domain that is only a target.
    name : str, default="own"
        What tables and options call the suite.
    tasks : list of str or of pairs, default=None
        The tasks, such as `["a->b"]` or `[("a", "b")]`. None means from each domain that has labels
        to every other.
    scale : {"source", "per-domain", "none", "auto"}, default="source"
        Whether columns get z-scores by the source's statistics, or by each domain's own, or are
        left alone. "auto" is "source", except that a method that chooses its own scaling gets the
        columns as they are. Sparse columns are divided but not centred; for TF-IDF, "none" usually
        does better.
    description : str, default=""
        A line about the data, for reports.
    categories : list of str, default=()
        The columns of the data frames to read as categories though they hold numbers. A column of
        words, or of the category type, is one without being named.
    ignore : list of str, default=()
        The columns of the data frames to leave out.
    text : list of str, default=()
        The columns of the data frames that hold free text. Each becomes a view.
    text_encoder : str, default=None
        Either "tfidf", or the name or folder of a sentence encoder. None means a small English one,
        which needs the `text` extra.

    Returns
    -------
    Suite
        The suite, to pass to `run` or to draw tasks from.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from viewshift.benchmarks import own_suite
    >>> X, y = load_iris(return_X_y=True)
    >>> suite = own_suite({"a": (X[::2], y[::2]), "b": (X[1::2] + 1, y[1::2])}, name="iris")
    >>> suite.info.tasks
    ('a->b', 'b->a')
    >>> len(suite.draw("a->b", seed=0).source)
    60
    """
    check_suite_name(name)
    roles = Roles(
        None,
        categories=as_list(categories),
        ignore=as_list(ignore),
        text=as_list(text),
        text_encoder=text_encoder,
    )
    data = OwnDomains(domains, roles)
    chosen = pair_tasks(data.names, data.labelled, _task_names(tasks), "These domains have no task")
    for (source,), target in chosen.values():
        data.check_pair(source, target)
    maker = UserTasks(
        name, description or "Own data", chosen, data.labelled, data.encode, data.digest
    )
    return maker.suite(scale)


def _task_names(asked: Sequence[str | tuple[str, str]] | None) -> list[str]:
    if asked is None:
        return []
    if not (names := [_task_name(task) for task in ([asked] if isinstance(asked, str) else asked)]):
        raise InputError("tasks is empty; name one or more, or leave it out for all of them.")
    return names


def _task_name(task: object) -> str:
    sides = task if isinstance(task, tuple | list) else str(task).split("->")
    return "->".join(str(side).strip() for side in sides)
