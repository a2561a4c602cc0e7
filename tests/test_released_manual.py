"""A program that follows the released manual still works. Its pages come from git's history."""

import re
from pkgutil import resolve_name

import pytest
from sklearn import config_context

from tests.manual import blocks, released_docs, run_page, text_of
from tests.processes import ROOT
from tests.test_examples import parse_commands, unknown_flags
from viewshift.benchmarks.suites import SUITES

# The pages that have examples to run. Those of one line share a folder.
PAGES = [
    "benchmarks/protocols",
    "guide/extending",
    "guide/install",
    "guide/python",
    "guide/regression",
    "guide/running guide/reports",
    "guide/scikit-learn",
    "guide/selection",
    "guide/shift",
    "guide/text-and-images",
    "guide/tutorial",
    "guide/your-data",
    "methods/auto",
    "methods/deep-baselines",
    "methods/dlrc",
    "methods/mvt-dae",
]


@pytest.fixture(scope="module")
def docs(tmp_path_factory):
    return released_docs(tmp_path_factory.mktemp("released"), "**/*.md")


def exists(name):
    try:
        resolve_name(name)
    except (ImportError, AttributeError):
        return False
    return True


def test_each_name_exists_or_has_an_upgrade_step(docs):
    text = "".join(text_of(page) for page in docs.rglob("*.md"))
    names = set(re.findall(r"`(viewshift(?:\.\w+)+(?::\w+)?)[`(]", text))
    for module, imported in re.findall(r"from (viewshift[\w.]*) import ([\w, ]+)", text):
        names |= {f"{module}.{name.strip()}" for name in imported.split(",")}
    assert len(names) > 30
    changelog = text_of(ROOT / "CHANGELOG.md")
    gone = {name for name in names - {"viewshift.module.name"} if not exists(name)}
    assert not {name for name in gone if f"`{name}`" not in changelog}


def test_each_command_parses_and_each_page_with_examples_is_listed(docs):
    runnable = set()
    for page in docs.rglob("*.md"):
        assert not list(unknown_flags(text_of(page)))
        for block in blocks(page):
            if block.language == "sh":
                parse_commands(block.code)
            if block.language in ("sh", "python") and not block.why_not_run:
                runnable.add(page.relative_to(docs).with_suffix("").as_posix())
    assert runnable == set(" ".join(PAGES).split())


@pytest.mark.slow
@pytest.mark.parametrize("pages", PAGES)
def test_a_page_runs_as_it_was_printed(docs, pages, tmp_path, monkeypatch):
    if pages == "guide/extending":
        pytest.importorskip("skada")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    task = SUITES["digits-offline"].draw("MNIST->OptDigits", seed=0)
    source, target = task.source, task.target
    given = {"X_source": source.views, "y_source": source.labels, "X_target": target.views}
    with config_context():
        for page in pages.split():
            _, names = run_page(docs / f"{page}.md", **given)
    fitted = names.get("model", names.get("search"))
    # A method's page that makes no data of its own must learn what it was given.
    if pages.startswith(("methods/", "guide/selection")) and names["X_target"] is target.views:
        assert fitted.score(target.views, target.labels) > 0.4
