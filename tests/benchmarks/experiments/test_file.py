from pathlib import Path

import pytest

from tests.benchmarks.experiments.project import call
from viewshift.benchmarks import run
from viewshift.benchmarks.experiments.file import read_experiment
from viewshift.errors import InputError

PAPER = """\
suites = ["digits-offline"]
methods = ["source-nn", "tca"]
tasks = ["MNIST->*"]
seeds = 2

[set]
"digits-offline.held_out" = 0.5

[grid]
tca.n_components = [5, 10]
"""
PARTS = """\
suites = ["heart", "wine"]
seeds = 3
set = { tca.n_components = 4 }

[[part]]
methods = ["tca", "gfk"]
sample = 1

[[part]]
suites = ["wine"]
methods = ["coral"]
seeds = 2
"""


def planned(text, tmp_path, **flags):
    (tmp_path / "paper.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    workloads = read_experiment(tmp_path / "paper.toml").with_flags(**flags).workloads()
    return sorted(
        (w.suite.info.name, v.name, str(dict(v.changes)), len(w.tasks), w.seeds)
        for w in workloads
        for v in w.variants
    )


@pytest.mark.usefixtures("inline", "forget")
def test_a_file_gives_the_cells_of_the_same_keywords():
    Path("paper.toml").write_text('metric = "macro_f1"\n' + PAPER)
    by_file = run(config="paper.toml")
    grid, changes = {"tca.n_components": [5, 10]}, {"digits-offline.held_out": 0.5}
    again = run(methods="source-nn,tca", tasks="MNIST->*", seeds=2, grid=grid, set=changes)
    assert (by_file.n_computed, again.n_computed, len(again.cells)) == (6, 0, 6)
    assert by_file.metric == "macro_f1"
    assert call("run", "--config", "paper.toml") == 0
    assert Path("results/figures/tca.n_components.svg").exists()


def test_paths_and_modules_are_found_beside_the_file(project):
    cells = run(config=project / "paper.toml").cells
    assert set(cells["variant"]) == {"ours", "plain", "source-linear"}
    assert set(cells.query("variant == 'ours'")["params"]) == {'{"strength":0.5}'}
    only = run(config=project / "paper.toml", methods="ours", seeds=1)
    assert (list(only.cells["variant"]), only.n_computed) == (["ours"], 0)


@pytest.mark.usefixtures("forget")
class TestPlans:
    def test_a_flag_replaces_its_key(self, tmp_path):
        assert planned(PAPER, tmp_path, methods="gfk", seeds=4, tasks="*") == [
            ("digits-offline", "gfk", "{}", 2, 4)
        ]
        assert planned(PAPER, tmp_path, methods="tca", set=["tca.n_components=7"]) == [
            ("digits-offline", "tca", "{'n_components': 7}", 1, 2)
        ]

    def test_parts_take_what_they_lack_from_the_top_and_flags_narrow_them(self, tmp_path):
        rows = {row[:3] for row in planned(PARTS, tmp_path)}
        assert rows == {
            *((suite, "tca", "{'n_components': 4}") for suite in ("heart", "wine")),
            *((suite, "gfk", "{}") for suite in ("heart", "wine")),
            ("wine", "coral", "{}"),
        }
        assert planned(PARTS, tmp_path, suites=["wine"], methods="gfk,coral", seeds=9) == [
            ("wine", "coral", "{}", 2, 2),
            ("wine", "gfk", "{}", 1, 9),
        ]

    def test_a_search_space_and_a_budget(self, tmp_path):
        text = 'methods = "tca"\ntrials = 3\n[set.tca.search_space]\nn_components = [2, 4]'
        ((_, _, changes, _, _),) = planned(text, tmp_path)
        assert changes == "{'trials': 3, 'search_space': {'n_components': [2, 4]}}"

    def test_a_file_from_windows_reads_alike(self, tmp_path):
        saved = PAPER.replace("\n", "\r\n").encode("utf-8-sig")
        assert planned(saved, tmp_path) == planned(PAPER, tmp_path)

    @pytest.mark.parametrize(
        ("text", "message"),
        [
            ('method = "tca"', "no key 'method'. Did you mean 'methods'"),
            ("suites = [heart]", "not TOML.*line 1.*quotes"),
            ('seeds = "5"', "seeds is how many"),
            ("seeds = [0, 1]", "seeds is how many"),
            ("seeds = true", "seeds is how many"),
            ("methods = []", "one name or more"),
            ("methods = [3]", "must be text"),
            ('methods = "tcaa"', "Did you mean 'tca'"),
            ('tasks = "MNST->*"', "No task matches"),
            ('methods = "tca"\n[set]\ntcb.n_components = 3', "'tcb'.*Did you mean 'tca'"),
            ("[set]\ntca.n_components = 3\nseeds = 2", r"seeds stands below \[set\]"),
            ("[set]\nn_components = 3", "named as in"),
            ('[part]\nmethods = "tca"', "double brackets"),
            ('[[part]]\nmetric = "macro_f1"', "move it above"),
            ("[methods]\nours = { strength = 1 }", "needs a key such as class"),
            ('[methods]\nours = { class = "nowhere:Mine" }', "cannot be built"),
            ("jobs = 2", "give it as --jobs"),
            ('label = "y"', "describes a suite"),
            ("", "is empty"),
            ("seeds = 1".encode("utf-16"), "not in UTF-8"),
        ],
    )
    def test_a_mistake_is_named_with_its_file(self, text, message, tmp_path):
        with pytest.raises(InputError, match=f"paper.toml.*{message}"):
            planned(text, tmp_path)
