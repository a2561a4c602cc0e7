"""Figures as SVG text. Each panel is drawn alone, so that a page can fit them to any width."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

COLUMNS, _GAP = 2, 12


class Sketch(NamedTuple):
    """One panel. Its size is in points."""

    title: str
    svg: str
    width: float
    height: float

    @classmethod
    def of_svg(cls, title: str, text: str) -> "Sketch":
        """From what matplotlib wrote, less its layout and the ids that would clash in a sheet."""
        svg = re.sub(r'<g id="[^"]*"', "<g", text[text.index("<svg") :])
        svg = re.sub(r' d="[^"]*"', lambda path: " " + " ".join(path[0].split()), svg)
        svg = re.sub(r">\s*\n\s*<", "><", svg).strip()
        width, height = re.findall(r'viewBox="0 0 ([\d.]+) ([\d.]+)"', svg)[0]
        return cls(title, svg, float(width), float(height))


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    svg: str
    """All its panels on one sheet."""
    sketches: Sequence[Sketch] = ()


def on_one_sheet(name: str, caption: str, sketches: Sequence[Sketch]) -> Picture:
    columns = min(COLUMNS, len(sketches))
    step, top, placed = max(sketch.width for sketch in sketches) + _GAP, 0.0, []
    for first in range(0, len(sketches), columns):
        row = sketches[first : first + columns]
        for column, sketch in enumerate(row):
            box = (
                f'x="{column * step:g}" y="{top:g}" width="{sketch.width}" height="{sketch.height}"'
            )
            placed.append(re.sub(r'width="[^"]*" height="[^"]*"', box, sketch.svg, count=1))
        top += max(sketch.height for sketch in row) + _GAP
    width, height = f"{columns * step - _GAP:g}", f"{top - _GAP:g}"
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" '
        f'viewBox="0 0 {width} {height}"><rect width="100%" height="100%" fill="#fff"/>'
    )
    return Picture(name, caption, "\n".join([opening, *placed, "</svg>\n"]), sketches)
