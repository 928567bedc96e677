"""Line charts side by side, as SVG."""
import dataclasses
import math

WIDTH, HEIGHT = 440, 300
LEFT, RIGHT, TOP, BOTTOM = 52, 92, 60, 48
COLOURS = {"lockstepd": "#3560e0", "floor": "#6b7488", "enet": "#d0622a"}
NAMES = {"enet": "ENet"}


@dataclasses.dataclass
class Chart:
    title: str
    subtitle: str
    x_title: str
    lines: dict[str, dict[int, float]]


def round_step(most: float) -> float:
    """1, 2 or 5 times a power of ten, such that six steps at most reach the value."""
    power = 10.0 ** math.floor(math.log10(most / 6))
    return next(factor * power for factor in (1, 2, 5, 10) if 6 * factor * power >= most)


def text(x: float, y: float, words: str, anchor: str, style: str = 'fill="#5c677d"') -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" {style}>{words}</text>'


def draw(chart: Chart) -> list[str]:
    xs = sorted({x for line in chart.lines.values() for x in line})
    most = max(y for line in chart.lines.values() for y in line.values())
    step = round_step(most)
    steps = math.ceil(most / step)

    def place(x: float, y: float) -> tuple[float, float]:
        return (
            LEFT + x / xs[-1] * (WIDTH - LEFT - RIGHT),
            HEIGHT - BOTTOM - y / (steps * step) * (HEIGHT - TOP - BOTTOM),
        )

    shapes = [
        text(LEFT, 26, chart.title, "start", 'fill="#182030" font-size="14" font-weight="600"'),
        text(LEFT, 43, chart.subtitle, "start"),
        text(place(xs[-1] / 2, 0)[0], HEIGHT - 10, chart.x_title, "middle"),
        *(text(place(x, 0)[0], HEIGHT - BOTTOM + 17, f"{x:,}", "middle") for x in xs),
    ]
    for level in range(steps + 1):
        y = place(0, level * step)[1]
        shapes += [
            f'<path d="M{LEFT} {y:.0f}H{WIDTH - RIGHT}" stroke="#dde2ec"/>',
            text(LEFT - 8, y + 4, f"{level * step:,g}", "end"),
        ]
    for name, line in chart.lines.items():
        points = [place(x, y) for x, y in sorted(line.items())]
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        colour = COLOURS[name]
        shapes += [
            f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>',
            *(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{colour}"/>' for x, y in points),
            text(
                points[-1][0] + 9,
                points[-1][1] + 4,
                NAMES.get(name, name),
                "start",
                f'fill="{colour}" font-weight="600"',
            ),
        ]
    return shapes


def svg(charts: list[Chart]) -> str:
    shapes = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH * len(charts)}" height="{HEIGHT}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="#fff"/>',
    ]
    for index, chart in enumerate(charts):
        shapes += [f'<g transform="translate({index * WIDTH})">', *draw(chart), "</g>"]
    return "\n".join([*shapes, "</svg>", ""])
