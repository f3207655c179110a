"""The look that all plots share, and their way to a file or onto the user's axes."""

import io
import os
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property, partial, wraps
from pathlib import Path
from typing import Any, cast

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

_Box = tuple[float, float, float, float]

INK, GREY, BLUE, RED, PURPLE = "#1f2933", "#8a94a0", "#255c99", "#c8372d", "#7b2cbf"
SERIES = (BLUE, RED, "#109648", "#e08a00", PURPLE, GREY, INK, "#00a3a3")
WIDTH = 9.0
_STYLE: dict[Any, Any] = {
    "pdf.fonttype": 42,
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


_drawing = threading.RLock()
"""Matplotlib's settings belong to the process, so threads draw in turn."""
_host: ContextVar[Axes | None] = ContextVar("host", default=None)


class Plot:
    """A figure that is drawn only when it is asked for, in whatever form."""

    def __init__(self, draw: Callable[[], Figure], write: Callable[[], str] | None = None) -> None:
        """`write` is a quicker way to the same picture as SVG."""
        self._draw, self._write = draw, write

    def __call__(self, ax: Axes | None = None) -> Figure:
        """Return a new Matplotlib figure or, given axes, draw in their place."""
        token = _host.set(ax)
        try:
            with _our_style():
                figure = self._draw()
                for axes in figure.axes:  # ticks are made late, and take the style of that moment
                    axes.get_xticklabels(), axes.get_yticklabels()
                return figure
        finally:
            _host.reset(token)

    @cached_property
    def svg(self) -> str:
        if self._write:
            return self._write()
        text = io.StringIO()
        with _our_style():
            canvas = FigureCanvasSVG(self._draw())
            canvas.print_svg(text, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))  # type: ignore[no-untyped-call]
        return text.getvalue()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a PDF or a PNG if the name says so, and else an SVG."""
        kind = Path(path).suffix.lower()
        if kind not in (".pdf", ".png"):
            Path(path).write_text(self.svg, encoding="utf-8")
            return
        with _our_style():
            undated = {"CreationDate": None} if kind == ".pdf" else None
            self._draw().savefig(path, dpi=300, metadata=undated)

    def _repr_svg_(self) -> str:
        return self.svg


def plot[**Arguments](draw: Callable[Arguments, Figure]) -> Callable[Arguments, Plot]:
    """Make a function that draws on `panels` return a `Plot`."""

    @wraps(draw)
    def defer(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Plot:
        return Plot(partial(draw, *args, **kwargs))

    return defer


@contextmanager
def _our_style() -> Iterator[None]:
    """None of the user's settings, such as LaTeX, apply inside; all are back afterwards."""
    with _drawing, matplotlib.style.context(_STYLE, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
        yield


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
    top: float = 0.35,
) -> tuple[Figure, list[Axes]]:
    """A grid of axes, row by row, measured in inches. Automatic layout would take twice as long."""
    height = sum(heights) + row_gap * (len(heights) - 1) + top + bottom
    each = (width - left - right - column_gap * (columns - 1)) / columns
    boxes, y = [], height - top
    for row in heights:
        boxes += [(left + at * (each + column_gap), y - row, each, row) for at in range(columns)]
        y -= row + row_gap
    if (host := _host.get()) is None:
        figure = Figure((width, height))
        return figure, [figure.add_axes(_within(box, (0, 0, width, height))) for box in boxes]
    figure = cast(Figure, host.get_figure(root=True))
    if len(boxes) == 1:
        return figure, [host]
    host.set_axis_off()
    grid = left, bottom, width - left - right, height - top - bottom
    return figure, [host.inset_axes(_within(box, grid)) for box in boxes]


def _within(box: _Box, frame: _Box) -> _Box:
    x, y, width, height = frame
    return (box[0] - x) / width, (box[1] - y) / height, box[2] / width, box[3] / height
