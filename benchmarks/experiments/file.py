"""Reading an experiment file: TOML whose keys are the keywords of `run`."""

import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from viewshift.arguments import MAX_SEEDS, parse_grid, split_names
from viewshift.benchmarks.experiments.experiment import Experiment, flat_overrides
from viewshift.benchmarks.experiments.objects import SUFFIX, load_method, load_suite
from viewshift.benchmarks.experiments.places import import_from
from viewshift.benchmarks.planning.request import Named, PathLike
from viewshift.benchmarks.suites.protocols import is_count
from viewshift.errors import InputError, nearest_match
from viewshift.reports.beside import PUBLISHED
from viewshift.selection.names import MAX_TRIALS

SHIPPED = Path(__file__).parent
"""The folder of reproduce.toml and published.toml."""

_SHARED_KEYS = (
    "suites", "methods", "studies", "tasks", "sample", "seeds", "set", "grid", "select", "trials",
)  # fmt: skip
_TOP_KEYS = (*_SHARED_KEYS, "metric", "baselines", "code", "part")
_PART_KEYS = (*_SHARED_KEYS, "optional")
_MACHINE_KEYS = ("out", "jobs", "device", "scheduler", "timeout", "format")
_LARGEST = {"seeds": MAX_SEEDS, "trials": MAX_TRIALS, "sample": 100_000}


def read_experiment(file: PathLike) -> Experiment:
    path = Path(file).expanduser()
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}); check the path.") from None
    except UnicodeError:
        raise InputError(f"{path} is not in UTF-8; save it in that encoding.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{path} is not TOML: {error}. Text needs straight quotes, as in suites = ["heart"], '
            "spaces must be plain ones, and a path needs / in place of \\."
        ) from None
    try:
        return _experiment(values, path)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _experiment(values: dict[str, Any], path: Path) -> Experiment:
    if "label" in values and "suites" not in values:
        raise InputError("This file describes a suite. Give it without --config.")
    if not values:
        raise InputError('The file is empty. Start with a line such as suites = ["heart"].')
    _check_keys(values, _TOP_KEYS)
    folder = path.absolute().parent
    if not (code := _path(folder, _text("code", values.pop("code", ".")))).is_dir():
        raise InputError(f"code names {code}, which is no folder.")
    import_from(code)
    parts = values.pop("part", [{}])
    if not (isinstance(parts, list) and parts and all(isinstance(part, dict) for part in parts)):
        raise InputError("Start each part with a line [[part]], in double brackets.")
    for part in parts:
        _check_keys(part, _PART_KEYS)
    top, *rest = ({k: _value(k, v, folder) for k, v in t.items()} for t in (values, *parts))
    return Experiment(top, rest, path)


def _check_keys(table: Mapping[str, Any], known: tuple[str, ...]) -> None:
    for key, value in table.items():
        if key in _MACHINE_KEYS:
            raise InputError(f"{key} is no part of an experiment; give it as --{key}.")
        if key not in known and key in _TOP_KEYS:
            raise InputError(f"{key} holds for all parts; move it above the first [[part]].")
        if key not in known:
            raise InputError(f"There is no key {key!r}. {nearest_match(key.lower(), known)}")
        if key in ("set", "grid", "methods") and isinstance(value, dict):
            # In TOML, a key typed below a [table] belongs to that table.
            for inner in (name for name in value if name in _TOP_KEYS):
                raise InputError(f"{inner} stands below [{key}]; move it above that line.")


def _value(key: str, given: Any, folder: Path) -> Any:
    if key in _LARGEST:
        if not (is_count(given) and given <= _LARGEST[key]):
            most = f"{_LARGEST[key]:,}"
            raise InputError(f"{key} is how many: a whole number from 1 to {most}, not {given!r}.")
        return given
    if key == "optional":
        if not isinstance(given, bool):
            raise InputError(f"optional must be true or false, not {given!r}.")
        return given
    if key == "methods":
        return _methods(given, folder)
    if key == "set":
        return _settings(key, given, flat_overrides, _as_tuples)
    if key == "grid":
        return _settings(key, given, parse_grid, _axis)
    if key == "suites":
        return [_suite(name, folder) for name in _names(key, given)]
    if key in ("tasks", "studies"):
        return _names(key, given)
    text = _text(key, given)
    return _path(folder, text) if key == "baselines" and text != PUBLISHED else text


def _text(key: str, given: Any) -> str:
    if not isinstance(given, str):
        raise InputError(f"{key} must be text in quotes, not {given!r}.")
    return given.strip()


def _names(key: str, given: Any) -> list[str]:
    names = list(split_names(given)) if isinstance(given, str) else given
    if not (isinstance(names, list) and names):
        raise InputError(f"{key} must list one name or more, not {given!r}.")
    return [_text(f"Each of {key}", name) for name in names]


def _path(folder: Path, text: str) -> Path:
    # Files that were typed on Windows have backslashes.
    return folder / Path(text.replace("\\", "/")).expanduser()


def _suite(name: str, folder: Path) -> Any:
    if name.endswith(SUFFIX):
        return load_suite(_path(folder, name))
    return _path(folder, name) if name.lower().endswith(".toml") else name


def _methods(given: Any, folder: Path) -> list[Any]:
    if isinstance(given, dict) and given:
        return [Named(name, _method(entry, folder)) for name, entry in given.items()]
    entries = given if isinstance(given, list) and given else _names("methods", given)
    return [_method(entry, folder) for entry in entries]


def _method(entry: Any, folder: Path) -> Any:
    if not isinstance(entry, dict):
        name = _text("Each of methods", entry)
        return load_method(_path(folder, name))[0] if name.endswith(SUFFIX) else name
    parameters = {name: _as_tuples(value) for name, value in entry.items() if name != "class"}
    if ":" not in (location := _text("class", entry.get("class", ""))):
        raise InputError('A method with parameters needs a key such as class = "module:Class".')
    try:
        return resolve_name(location)(**parameters)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"The method {location} cannot be built: {error}.") from None


def _settings(
    key: str, given: Any, parse: Callable[[list[str]], Any], convert: Callable[[Any], Any]
) -> Any:
    """By names such as "tca.n_components", whether the file quotes or nests them."""
    if not isinstance(given, dict):
        return parse([_text(key, item) for item in (given if isinstance(given, list) else [given])])
    flat = {}
    for name, value in given.items():
        if name.endswith(".search_space"):
            flat[name] = value
        elif isinstance(value, dict):
            inner = {f"{name}.{each}": found for each, found in value.items()}
            flat |= _settings(key, inner, parse, convert)
        else:
            flat[name] = convert(value)
    return flat


def _as_tuples(value: Any) -> Any:
    """An array names the same row as 64,32 does on the command line."""
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


def _axis(values: Any) -> list[Any]:
    return list(_as_tuples(values)) if isinstance(values, list) else [values]
