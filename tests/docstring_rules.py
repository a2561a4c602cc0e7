"""What a public docstring must hold. griffe parses it, as it does for the API reference."""

import ast
import dataclasses
import doctest
import inspect
import re
from pathlib import PurePath

import griffe

from docs.reference.public import own_methods
from viewshift import algorithms, baselines

SYMBOL = re.compile(r"(\w|alpha|beta|gamma|delta|epsilon|eta|lambda|mu|rho|sigma|tau)[;,.:]", re.I)


def faults(thing):
    """What is wrong with the docstring of a class or function, and with those of its methods."""
    found = list(_signature_faults(thing))
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return found
    if not doctest.DocTestParser().get_examples(_text(thing)):
        found.append("there is no example")
    if inspect.isclass(thing):
        found += _entry_faults(_sections(thing).get("attributes", []))
        for name, method in own_methods(thing).items():
            found += [f"{name}(): {fault}" for fault in _signature_faults(method)]
    return found


def reference_faults(method):
    return [] if "references" in _sections(method) else ["there is no References section"]


def attribute_faults(cls, instance, public_classes):
    """Hold `Attributes` to a fitted instance. What a public base class lists needs no repeating."""
    own = _sections(cls).get("attributes", [])
    # One that exists "only if" or "only when" a parameter is set may be absent.
    always = [a.name for a in own if not re.search(r"only (if|when)", a.description, re.I)]
    found = [f"{name} is listed, but not fitted" for name in always if not hasattr(instance, name)]
    if inspect.isabstract(cls):
        return found
    bases = [base for base in cls.__mro__[1:] if base in public_classes]
    listed = {a.name for c in (cls, *bases) for a in _sections(c).get("attributes", [])}
    fitted = [name for name in vars(instance) if name.endswith("_") and not name.startswith("_")]
    found += [f"{name} is fitted, but not listed" for name in fitted if name not in listed]
    return found if own else [*found, "there is no Attributes section"]


def run_examples(thing, skipped_too=False):
    """Run them with nothing imported. Returns doctest's complaints, and the names they made."""
    name = getattr(thing, "__qualname__", thing.__name__)
    test = doctest.DocTestParser().get_doctest(_text(thing), {"__name__": "example"}, name, None, 0)
    if skipped_too:
        for example in test.examples:
            example.options.pop(doctest.SKIP, None)
    complaints = []
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    runner = doctest.DocTestRunner(verbose=False, optionflags=flags)
    runner.run(test, out=complaints.append, clear_globs=False)
    return "".join(complaints), test.globs


def _text(thing):
    """Its own docstring. An inherited one would describe something else."""
    return inspect.cleandoc(thing.__doc__ or "")


def _sections(thing):
    parsed = griffe.Docstring(_text(thing)).parse("numpy", warnings=False)
    return {(section.title or section.kind.value).lower(): section.value for section in parsed}


def _signature_faults(thing):
    sections = _sections(thing)
    if not _is_sentence(_text(thing).partition("\n\n")[0]):
        yield "it does not begin with a sentence that says what it is"
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return
    signature = inspect.signature(thing)
    parameters = {n: p for n, p in signature.parameters.items() if n not in ("self", "cls")}
    if dataclasses.is_dataclass(thing) and "parameters" not in sections:
        # A result, which users read and do not build.
        names = [attribute.name for attribute in sections.get("attributes", [])]
        yield from (f"{n} is no attribute" for n in names if n not in {*parameters, *dir(thing)})
        yield from [] if names else ["there is neither a Parameters nor an Attributes section"]
        return
    entries = sections.get("parameters", [])
    names = [entry.name.lstrip("*") for entry in entries]
    if other := re.search(r"Its other parameters are those of `(\w+)`", _text(thing)):
        # They must be described there, and have the same defaults.
        theirs = inspect.signature(_method(other[1])).parameters
        parameters = {
            n: p for n, p in parameters.items()
            if n in names or n not in theirs or p.default != theirs[n].default
        }  # fmt: skip
    if names != list(parameters):
        yield f"Parameters lists {names}, but the signature has {list(parameters)}"
    yield from _entry_faults(entries)
    for name, entry in zip(names, entries, strict=True):
        if name in parameters:
            yield from _default_faults(_text(thing), entry, parameters[name].default)
    if not inspect.isclass(thing) and signature.return_annotation not in (None, "None"):
        results = sections.get("returns") or sections.get("yields") or []
        yield from _entry_faults(results) if results else ["there is no Returns section"]


def _method(name):
    return getattr(algorithms if name in algorithms.__all__ else baselines, name)


def _entry_faults(entries):
    for entry in entries:
        name = entry.name or "the result"
        if not entry.annotation:
            yield f"{name} has no type"
        if not _is_sentence(entry.description):
            yield f"{name} needs its meaning as a sentence in words, not {entry.description!r}"


def _default_faults(text, entry, default):
    # griffe drops what follows a set of choices, and takes the first choice for the default.
    name = re.escape(entry.name)
    stated = re.search(rf"^(?:\w+, )*{name}(?:, \w+)* : .+, default=(.+)$", text, re.MULTILINE)
    if default is inspect.Parameter.empty:
        if entry.value:
            yield f"{entry.name} is required, but the reference would show a default"
    elif not stated or not _is_value(stated[1], default):
        yield f"{entry.name} must end its type with ', default={default!r}'"
    elif entry.value != stated[1]:
        yield f"{entry.name} must list its default first among its choices"


def _is_value(text, value):
    try:
        stated = ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text in (repr(value), getattr(value, "__name__", None))
    value = str(value) if isinstance(value, PurePath) else value
    return stated == value and isinstance(stated, bool) == isinstance(value, bool)


def _is_sentence(text):
    words = re.findall(r"[A-Za-z]{2,}", text)
    return len(words) >= 3 and "." in text and not text[0].islower() and not SYMBOL.match(text)
