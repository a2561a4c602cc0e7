"""What programs and scripts could call in version 0.1.0, they can call today."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
import typer

from tests.manual import shell
from viewshift.cli import app

HERE = Path(__file__).parent
EXAMPLES = {
    page: re.findall(r"^```(\w+)\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)
    for page, text in (s.split("\n", 1) for s in (HERE / "manual.md").read_text().split("## ")[1:])
}
COMMANDS = typer.main.get_command(app).commands


def pinned(name):
    return {path: rest for path, *rest in map(str.split, (HERE / name).read_text().splitlines())}


def examples(language, *pages):
    blocks = (block for page in pages or EXAMPLES for block in EXAMPLES[page])
    return [code for found, code in blocks if found == language]


@pytest.mark.parametrize(("command", "released"), pinned("flags.txt").items())
def test_a_command_keeps_its_flags(command, released):
    today = {flag for parameter in COMMANDS[command].params for flag in parameter.opts}
    assert {flag for flag in released if flag.startswith("-")} <= today


def test_the_manual_s_commands_parse_and_its_imports_work():
    script = "".join(examples("sh")).replace("\\\n", " ")
    lines = re.findall(r"\bviewshift (.*)", script)
    assert len(lines) == 13
    for name, *arguments in (shlex.split(line, comments=True) for line in lines):
        COMMANDS[name].make_context(name, arguments)
    imports = re.findall(r"^from viewshift.*", "".join(examples("python")), re.MULTILINE)
    assert len(imports) == 9
    exec("\n".join(imports), {})


@pytest.mark.slow
def test_the_tutorial_runs_as_it_was_printed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in EXAMPLES["tutorial"]:
        exec(code, names) if language == "python" else shell(code)
    assert pd.read_csv("labelled.csv")["prediction"].equals(names["labelled"]["prediction"])


@pytest.mark.slow
@pytest.mark.parametrize("page", ["auto", "dlrc", "mvt-dae", "selection"])
def test_a_python_example_learns_the_offline_digits(page):
    names = {}
    for code in examples("python", "protocols", page):
        exec(code, names)
    fitted = names.get("model") or names["search"]
    assert (fitted.predict(names["X_target"]) == names["task"].target.labels).mean() > 0.4


@pytest.mark.slow
def test_running_reporting_and_adding_a_method_work_as_they_were_printed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    method, check = examples("python", "extending")
    Path("my_methods.py").write_text(method)
    Path("check.py").write_text(check)
    script = [*examples("sh", "running", "reports"), "python check.py"]
    printed = "".join(map(shell, [*script, examples("sh", "extending")[0]]))
    assert "3 of 3 cells gave the same predictions" in printed
    assert "CentredMeans" in printed
    assert Path("results/report.html").exists()
