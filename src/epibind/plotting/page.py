"""One self-contained HTML page, with its plots also saved as SVG."""

import base64
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from epibind.plotting.numbers import p_value_text
from epibind.runtime.version import __version__


@dataclass(frozen=True)
class Page:
    template: str
    plots: dict[str, str]
    """SVG text by file name, which is never made from users' text."""
    context: dict[str, Any]

    def html(self) -> str:
        templates = Environment(
            loader=PackageLoader("epibind.plotting"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.filters |= {"p_value": p_value_text, "thousands": "{:,}".format, "given": _given}
        images = {
            name: f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
            for name, svg in self.plots.items()
        }
        templates.globals |= {"images": images, "version": __version__}
        return templates.get_template(self.template).render(self.context)

    def save(self, folder: Path) -> None:
        (folder / "report.html").write_text(self.html(), encoding="utf-8", errors="replace")
        (folder / "plots").mkdir()
        for name, svg in self.plots.items():
            (folder / "plots" / f"{name}.svg").write_text(svg, encoding="utf-8")


def _given(value: object) -> str:
    """An input or a parameter: a path or value as it is, and an object by its kind."""
    if isinstance(value, list | tuple):
        return ", ".join(dict.fromkeys(map(_given, value)))
    return (
        str(value) if isinstance(value, str | int | float | os.PathLike) else type(value).__name__
    )
