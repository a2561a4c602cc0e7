"""Tables as Markdown, LaTeX and CSV. Whatever a user wrote stays text in each."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from tabulate import DataRow, Line, TableFormat, tabulate

from viewshift.reports.results import FORMULA_START
from viewshift.reports.tables.model import Table, Text

# Only what could open markup is escaped, since Markdown tables are also read in terminals.
_MARKDOWN_SPECIAL = re.compile(
    r"[\\`*<|$~#]|&(?=#?\w+;)|(?<=\])[(:]|(?<![^\W_])_|_(?![^\W_])|^[>+=-](?!\d)"
)
_LATEX_SPECIAL = {
    **{character: rf"\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*-,'"},
    "->": r"$\rightarrow$",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "`": r"\textasciigrave{}",
    "±": r"$\pm$",
}
# Doubled, these three would form ligatures. A bracket or a star would join the last row's \\.
_LATEX_PATTERN = re.compile(r"->|[&%$#_{}\\~^<>`±]|([-,'])(?=\1)|^[\[*]")
_LATEX_ROWS, _LATEX_COLUMNS = 38, 13
_LATEX_PREAMBLE = r"""\documentclass{article}
\usepackage[a4paper,landscape,margin=15mm]{geometry}
\usepackage[T1]{fontenc}
\usepackage{lmodern,booktabs,graphicx}
\setlength{\parindent}{0pt}
\pagestyle{empty}
\newsavebox{\tablebox}
% Shrinks a table that is wider than the page.
\newcommand{\fitted}[1]{\sbox{\tablebox}{\footnotesize#1}%
  \ifdim\wd\tablebox>\linewidth\resizebox{\linewidth}{!}{\usebox{\tablebox}}%
  \else\usebox{\tablebox}\fi}
% Prints the code point of a character that pdfLaTeX lacks.
\newcommand{\fallback}[2]{\ifdefined\DeclareUnicodeCharacter
  \ifcsname u8:\detokenize{#1}\endcsname\else\DeclareUnicodeCharacter{#2}{(U+#2)}\fi\fi}
"""


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def escape_markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", one_line(text))


def markdown(tables: Sequence[Table]) -> str:
    return "\n".join(f"## {escape_markdown(t.title)}\n\n{markdown_body(t)}" for t in tables)


def markdown_body(table: Table) -> str:
    def cell(text: Text) -> str:
        escaped = escape_markdown(text.text)
        return (f"**{escaped}**" if text.bold else escaped) + _marks(text)

    body = _tabulate(replace(table, header=_flat_header(table)), cell, "pipe")
    notes = "".join(f"- {escape_markdown(line)}\n" for line in table.notes.lines())
    return f"{body}\n\n{notes}" if notes else f"{body}\n"


def latex(tables: Sequence[Table]) -> str:
    """A whole document, for pdfLaTeX."""
    body = "\n".join(_latex_table(table) for table in tables) or "There are no results.\n"
    unusual = sorted(character for character in set(body) if not character.isascii())
    fallbacks = "".join(f"\\fallback{{{c}}}{{{ord(c):04X}}}\n" for c in unusual)
    return f"{_LATEX_PREAMBLE}{fallbacks}\\begin{{document}}\n\n{body}\n\\end{{document}}\n"


def comma_separated(tables: Sequence[Table]) -> str:
    """One block for each table: title, header, rows and notes. A star stands for bold."""
    rows: list[list[str]] = []
    for table in tables:
        rows.append([table.title])
        rows += [
            [text.text + " *" * text.bold + _marks(text) for text in row]
            for row in (_flat_header(table), *table.rows)
        ]
        rows += [*([line] for line in table.notes.lines()), []]
    width = max(map(len, rows), default=0)
    file = io.StringIO()
    csv.writer(file, lineterminator="\n").writerows(
        [*map(_no_formula, row), *[""] * (width - len(row))] for row in rows
    )
    return file.getvalue()


def _no_formula(text: str) -> str:
    is_number = re.fullmatch(r"[+-]\d+\.\d+", text)
    return text if is_number else re.sub(FORMULA_START, "'", one_line(text))


def _marks(text: Text) -> str:
    return f" [{','.join(map(str, text.marks))}]" if text.marks else ""


def _flat_header(table: Table) -> Sequence[Text]:
    if not table.groups:
        return table.header
    return [
        Text(f"{group.text}: {text.text}", marks=group.marks + text.marks) if group.text else text
        for group, text in zip(table.groups, table.header, strict=True)
    ]


def _alignment(table: Table) -> list[str]:
    return ["left"] + ["left" if table.prose else "right"] * (len(table.header) - 1)


def _tabulate(table: Table, cell: Callable[[Text], str], style: str | TableFormat) -> str:
    return tabulate(
        [[cell(text) for text in row] for row in table.rows],
        [cell(text) for text in table.header],
        tablefmt=style,
        disable_numparse=True,
        colalign=_alignment(table),
    )


def _escape_latex(text: str) -> str:
    return _LATEX_PATTERN.sub(lambda match: _LATEX_SPECIAL[match[0]], one_line(text))


def _latex_cell(text: Text) -> str:
    escaped = _escape_latex(text.text)
    marks = rf"\textsuperscript{{{','.join(map(str, text.marks))}}}" if text.marks else ""
    return (rf"\textbf{{{escaped}}}" if text.bold else escaped) + marks


def _latex_table(table: Table) -> str:
    parts = "".join(f"\\fitted{{{_tabular(part)}}}\\par\\medskip\n" for part in _pages(table))
    notes = "".join(f"{_escape_latex(line)}\\par\n" for line in table.notes.lines())
    title = f"\\subsection*{{{_escape_latex(table.title)}}}\n"
    return f"{title}{parts}{{\\scriptsize\\raggedright\n{notes}}}\n"


def _pages(table: Table) -> Iterator[Table]:
    """Pieces that fit a page, each with the header and the first column."""
    for left in range(1, max(len(table.header), 2), _LATEX_COLUMNS):
        groups, header, *rows = (
            [*row[:1], *row[left : left + _LATEX_COLUMNS]]
            for row in (table.groups, table.header, *table.rows)
        )
        for top in range(0, len(rows), _LATEX_ROWS):
            yield replace(table, groups=groups, header=header, rows=rows[top : top + _LATEX_ROWS])


def _tabular(table: Table) -> str:
    columns = "".join(side[0] for side in _alignment(table))
    opening = f"\\begin{{tabular}}{{{columns}}}\n\\toprule"
    if table.groups:
        spans = (rf"\multicolumn{{{n}}}{{c}}{{{_latex_cell(text)}}}" for text, n in table.spans())
        opening += "\n" + " & ".join(spans) + r" \\"
    # tabulate's own booktabs style would escape the bold and the footnote marks.
    row = DataRow("", "&", r"\\")
    style = TableFormat(
        lineabove=Line(opening, "", "", ""),
        linebelowheader=Line(r"\midrule", "", "", ""),
        linebetweenrows=None,
        linebelow=Line("\\bottomrule\n\\end{tabular}", "", "", ""),
        headerrow=row,
        datarow=row,
        padding=1,
        with_header_hide=None,
    )
    return _tabulate(table, _latex_cell, style)
