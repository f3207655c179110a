"""The look that all plots share, and their way to SVG."""

import io
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, ParamSpec

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

Arguments = ParamSpec("Arguments")

INK, GREY, BLUE, RED, PURPLE = "#1f2933", "#8a94a0", "#255c99", "#c8372d", "#7b2cbf"
SERIES = (BLUE, RED, "#109648", "#e08a00", PURPLE, GREY, INK, "#00a3a3")
WIDTH = 9.0
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "epibind",
    "font.size": 9.5,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.edgecolor": GREY,
    "legend.frameon": False,
    "legend.fontsize": 9,
}


def as_svg(draw: Callable[Arguments, Figure]) -> Callable[Arguments, str]:
    """Draw in our style, without touching the caller's backend or settings."""

    @wraps(draw)
    def render(*args: Arguments.args, **kwargs: Arguments.kwargs) -> str:
        text = io.StringIO()
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
            canvas = FigureCanvasSVG(draw(*args, **kwargs))
            canvas.print_svg(text, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))  # type: ignore[no-untyped-call]
        return text.getvalue()

    return render


def panels(
    heights: Sequence[float],
    columns: int = 1,
    *,
    width: float = WIDTH,
    row_gap: float = 0.2,
    column_gap: float = 0.8,
    left: float = 0.8,
    right: float = 0.25,
    bottom: float = 0.55,
) -> tuple[Figure, list[Axes]]:
    """A grid of axes, row by row, measured in inches. Automatic layout would take twice as long."""
    top = 0.35
    height = sum(heights) + row_gap * (len(heights) - 1) + top + bottom
    figure = Figure((width, height))
    each = (width - left - right - column_gap * (columns - 1)) / columns
    axes, y = [], height - top
    for row in heights:
        for column in range(columns):
            x = left + column * (each + column_gap)
            axes.append(
                figure.add_axes((x / width, (y - row) / height, each / width, row / height))
            )
        y -= row + row_gap
    return figure, axes
