"""Draws the manual's table of speeds: `python -m bench.chart` renews docs/speed.svg."""

import re

from harness.provision import ROOT

PAGE, CHART = ROOT / "docs/performance.md", ROOT / "docs/speed.svg"
# In the order of the table's columns.
COLOURS = {"Culvert": "#0b6e99", "Stock Java": "#c9a27a", "Tuned Java": "#a05a2c"}
WIDTH, LEFT, TOP, BAR, GROUP = 720, 140, 64, 12, 46


def draw() -> str:
    table = PAGE.read_text().partition("## Speed")[2].partition("\n#")[0]
    rows = re.findall(r"^\| `([\w-]+)`[^|]*((?:\|[ \d,]*){3})\|", table, re.M)
    costs = {name: [_microseconds(cell) for cell in cells.split("|")[1:]] for name, cells in rows}
    scale, height = (WIDTH - LEFT - 50) / max(map(max, costs.values())), TOP + GROUP * len(costs)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}">',
        "<style>svg { font: 11px sans-serif }</style>",
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{LEFT}" y="22" font-size="15">CPU microseconds for each record; less is better</text>',
    ]
    for place, (name, colour) in enumerate(COLOURS.items()):
        parts.append(_bar(LEFT + 110 * place, 34, BAR, colour, name))
    for row, (workload, figures) in enumerate(costs.items()):
        top = TOP + GROUP * row
        parts.append(f'<text x="{LEFT - 8}" y="{top + 22}" font-size="13" text-anchor="end">{workload}</text>')
        for place, (cost, colour) in enumerate(zip(figures, COLOURS.values(), strict=True)):
            parts.append(_bar(LEFT, top + BAR * place, cost * scale, colour, f"{cost:.1f}"))
    return "\n".join([*parts, "</svg>\n"])


def _microseconds(records_per_second: str) -> float:
    return 1e6 / int(records_per_second.replace(",", ""))


def _bar(left: int, top: int, length: float, colour: str, label: str) -> str:
    bar = f'<rect x="{left}" y="{top}" width="{length:.1f}" height="{BAR - 1}" fill="{colour}"/>'
    return f'{bar}<text x="{left + length + 4:.1f}" y="{top + BAR - 2}">{label}</text>'


if __name__ == "__main__":
    CHART.write_text(draw())
