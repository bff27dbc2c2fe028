"""Draws docs/speed.svg from the table under "Speed" in README.md: python3 bench/chart.py"""

import math
import re
from html import escape

from harness import ROOT

WIDTH, LABEL_WIDTH, ROW_HEIGHT, TOP = 900, 420, 38, 34
TICKS = (0.2, 0.5, 1, 2, 5, 10, 20, 50, 100)


def headlines() -> list[tuple[str, str, float]]:
    """Work, rival and speed-up, from rows such as | work | rival | 3.1x faster |.

    For a row that says "slower", the speed-up is below 1.
    """
    table = (ROOT / "README.md").read_text().split("## Speed")[1].split("\n## ")[0]
    pattern = r"^\| (.+?) \| (.+?) \| ([\d.]+)x (faster|slower) \|$"
    return [
        (work, rival, float(times) if direction == "faster" else 1 / float(times))
        for work, rival, times, direction in re.findall(
            pattern, table.replace("`", ""), re.MULTILINE
        )
    ]


def place(speedup: float) -> float:
    along = math.log(speedup / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return LABEL_WIDTH + (WIDTH - LABEL_WIDTH - 30) * along


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def draw(rows: list[tuple[str, str, float]]) -> str:
    height = TOP + ROW_HEIGHT * len(rows) + 8
    faint = 'fill="#59636e" font-size="12"'
    parts = [
        (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
            'font-family="sans-serif" font-size="14" fill="#1f2328">'
        ),
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
        text(
            LABEL_WIDTH - 24,
            20,
            "Times faster, on a logarithmic scale",
            f'{faint} text-anchor="end"',
        ),
    ]
    for tick in TICKS:
        parts.append(f'<path d="M{place(tick):.0f} {TOP - 8}V{height - 8}" stroke="#d1d9e0"/>')
        parts.append(text(place(tick), 20, f"{tick}x", f'{faint} text-anchor="middle"'))
    for index, (work, rival, speedup) in enumerate(rows):
        y = TOP + ROW_HEIGHT * index
        start, end = place(1), place(speedup)
        colour = "#336791" if speedup >= 1 else "#b35900"
        label = f"{speedup:g}x" if speedup >= 1 else f"{1 / speedup:g}x slower"
        parts += [
            text(LABEL_WIDTH - 10, y + 14, work, 'text-anchor="end"'),
            text(LABEL_WIDTH - 10, y + 29, f"against {rival}", f'{faint} text-anchor="end"'),
            f'<path d="M{start:.0f} {y + 17}H{end:.0f}" stroke="{colour}" stroke-width="20"/>',
            text(max(start, end) + 6, y + 22, label),
        ]
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    (ROOT / "docs/speed.svg").write_text(draw(headlines()))
