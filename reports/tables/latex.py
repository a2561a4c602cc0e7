"""Tables as LaTeX with booktabs, for pdfLaTeX. Whatever a user wrote stays text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tabulate import DataRow, Line, TableFormat

from viewshift.reports.tables.model import ABSENT, Table, Text
from viewshift.wording import one_line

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
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "−": "$-$",
    "×": r"$\times$",
    "†": r"$^\dagger$",
    ABSENT: "--",
}
# Doubled, these three would form ligatures. A bracket or a star would join the last row's \\.
_LATEX_PATTERN = re.compile(r"->|[&%$#_{}\\~^<>`|±×†–−]|([-,'])(?=\1)|^[\[*]")
_SIGNED_FIGURES = re.compile(r"[+-]\d+\.\d†?|\[[+-]\d+\.\d, [+-]\d+\.\d\]")
_LATEX_ROWS, _LATEX_COLUMNS = 38, 13
# A float cannot break across pages, so a longer one is shrunk.
_FLOAT_ROWS = 32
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


def latex(tables: Sequence[Table]) -> str:
    """A whole document, with each table under a heading."""
    return page_with("\n".join(map(_latex_table, tables)) or "There are no results.\n")


def page_with(body: str) -> str:
    unusual = sorted(character for character in set(body) if not character.isascii())
    fallbacks = "".join(f"\\fallback{{{c}}}{{{ord(c):04X}}}\n" for c in unusual)
    return f"{_LATEX_PREAMBLE}{fallbacks}\\begin{{document}}\n\n{body}\n\\end{{document}}\n"


def floating_table(table: Table) -> str:
    """A `table` for anyone's document, with the title as its caption. It shrinks to fit."""
    before, after = around_float(table)
    return before + _tabular(table) + after


def around_float(table: Table) -> tuple[str, str]:
    """What stands before and after the `tabular` in `floating_table`."""
    # In a paper, a number in brackets would be read as a citation.
    notes = " ".join(
        [
            *(
                rf"\textsuperscript{{{n}}}{_escape_latex(t)}"
                for t, n in table.notes.footnotes.items()
            ),
            *map(_escape_latex, [*table.notes.general, *table.notes.details]),
        ]
    )
    before = [
        "% Needs the packages booktabs and graphicx.",
        r"\begin{table}[tp]",
        r"\centering\small\setlength{\tabcolsep}{4pt}\setlength{\belowcaptionskip}{4pt}",
        rf"\caption{{{_escape_latex(table.title)}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        *([r"\resizebox*{!}{.7\textheight}{%"] if len(table.rows) > _FLOAT_ROWS else []),
    ]
    after = [
        "}" * (1 + (len(table.rows) > _FLOAT_ROWS)),
        rf"\par\smallskip\parbox{{\linewidth}}{{\scriptsize\raggedright {notes}}}",
        r"\end{table}",
    ]
    return "\n".join(before) + "\n", "\n".join(after) + "\n"


def _escape_latex(text: str) -> str:
    return _LATEX_PATTERN.sub(lambda match: _LATEX_SPECIAL[match[0]], one_line(text))


def latex_cell(text: Text) -> str:
    escaped = _escape_latex(text.text)
    if _SIGNED_FIGURES.fullmatch(text.text):
        escaped = escaped.replace("-", "$-$")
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
    columns = "".join(side[0] for side in table.alignment)
    opening = f"\\begin{{tabular}}{{{columns}}}\n\\toprule"
    if table.groups:
        spans = (rf"\multicolumn{{{n}}}{{c}}{{{latex_cell(text)}}}" for text, n in table.spans())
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
    return table.laid_out(latex_cell, style)
