"""A suite of the arrays or data frames that a user has in memory."""

from collections.abc import Mapping, Sequence
from typing import Any

from viewshift.benchmarks.registry import known_methods
from viewshift.benchmarks.suites import SUITES
from viewshift.benchmarks.suites.own_domains import OwnDomains
from viewshift.benchmarks.suites.suite import Suite
from viewshift.benchmarks.suites.user_tasks import TaskDomains, UserTasks
from viewshift.datasets.user.options import Roles, as_list
from viewshift.errors import InputError, nearest_match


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
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"The suite's name must be some text, not {name!r}.")
    if name in SUITES or name in known_methods():
        raise InputError(f"The name {name!r} is a built-in suite's or a method's; set another.")
    roles = Roles(
        None,
        categories=as_list(categories),
        ignore=as_list(ignore),
        text=as_list(text),
        text_encoder=text_encoder,
    )
    data = OwnDomains(domains, roles)
    chosen = _tasks(data, tasks)
    for (source,), target in chosen.values():
        data.check_pair(source, target)
    description = description or "Own data"
    return UserTasks(name, description, chosen, data.labelled, data.encode, data.digest).suite(
        scale
    )


def _tasks(data: OwnDomains, asked: Sequence[str | tuple[str, str]] | None) -> TaskDomains:
    pairs = {f"{a}->{b}": ([a], b) for a in data.names for b in data.names if a != b}
    if asked is None:
        # With no classes anywhere, the first domain's turn as a source says what is wrong.
        sources = data.labelled or data.names[:1]
        return {task: pair for task, pair in pairs.items() if pair[0][0] in sources}
    names = [_task_name(task) for task in ([asked] if isinstance(asked, str) else asked)]
    if not names:
        raise InputError("tasks is empty; name one or more, or leave it out for all of them.")
    for task in names:
        if task not in pairs:
            raise InputError(f"These domains have no task {task!r}. {nearest_match(task, pairs)}")
    return {task: pairs[task] for task in names}


def _task_name(task: object) -> str:
    sides = task if isinstance(task, tuple | list) else str(task).split("->")
    return "->".join(str(side).strip() for side in sides)
