"""The manual's leaderboard and main table are what its scripts print."""

import re
import subprocess
import sys

from tests.manual import DOCS, code_blocks

BLOCKS = code_blocks(DOCS / "guide/leaderboard.md")
TEN_LINES, MAIN_TABLE = (code for language, code in BLOCKS if language == "python")
LEADERBOARD, MAIN_TABLE_SHOWN = (code for language, code in BLOCKS if language == "text")


def lines_without_own_time(text):
    text = re.sub(r"(?m)^(\| \*\*Centred.*\|)[^|]*(\|[^|]*\|)$", r"\1\2", text)
    return [line for line in text.splitlines() if line != "..."]


def test_ten_lines_put_a_new_class_on_the_published_leaderboard(tmp_path):
    assert sum(map(bool, TEN_LINES.splitlines())) <= 10
    (tmp_path / "script.py").write_text(TEN_LINES)
    command = [sys.executable, "-X", "utf8", "script.py"]
    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert finished.returncode == 0, finished.stderr
    shown, printed = map(lines_without_own_time, (LEADERBOARD, finished.stdout.rstrip()))
    assert [line for line in printed if line in shown] == shown
    assert len(list((tmp_path / "results/cells").iterdir())) == 2 * 5


def test_the_main_table_is_as_shown(capsys):
    exec(MAIN_TABLE, {})
    assert capsys.readouterr().out.strip() == MAIN_TABLE_SHOWN.strip()
