"""One self-contained HTML page, whose figures can also be had singly."""

import base64
import os
from dataclasses import dataclass, field
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from epibind.plotting.conclusion import Conclusion
from epibind.plotting.figure import Plot
from epibind.plotting.numbers import p_value_text, rounded_text
from epibind.runtime.record import Record, is_about_layout
from epibind.runtime.version import __version__

_FIT = "this.style.height = this.contentDocument.documentElement.scrollHeight + 'px'"


@dataclass(frozen=True)
class Report:
    template: str
    """Under plotting/templates, or under commands, such as "discover/report.html"."""
    figures: dict[str, Plot]
    """By file name, which is never made from users' text."""
    context: dict[str, Any]
    conclusion: Conclusion = field(default_factory=lambda: Conclusion(""))
    record: Record = field(default_factory=lambda: Record(""))

    @property
    def headline(self) -> str:
        return self.conclusion.headline

    @property
    def notes(self) -> list[str]:
        return list(self.conclusion.notes)

    def html(self) -> str:
        images = {name: data_address(plot.svg) for name, plot in self.figures.items()}
        shared = {"images": images, "run": self.record, "conclusion": self.conclusion}
        # As globals, which imported macros see too. A fresh overlay keeps reports apart.
        templates = _templates().overlay(cache_size=0)
        templates.globals = templates.globals | shared
        return templates.get_template(self.template).render(self.context)

    def save(self, folder: str | os.PathLike[str], plot_format: str = "svg") -> None:
        """Write report.html, and each figure under plots/."""
        plots = Path(folder) / "plots"
        plots.mkdir(parents=True, exist_ok=True)
        (plots.parent / "report.html").write_text(self.html(), encoding="utf-8", errors="replace")
        for name, plot in self.figures.items():
            plot.save(plots / f"{name}.{plot_format}")

    def framed(self) -> str:
        """Return the page in a frame, which keeps its style and a notebook's apart."""
        return (
            f'<iframe title="epibind {self.record.command}" onload="{_FIT}" '
            f'style="width: 100%; height: 420px; border: 0" srcdoc="{escape(self.html())}"></iframe>'
        )

    _repr_html_ = framed

    def __repr__(self) -> str:
        return f"<Report: {self.headline}; figures {', '.join(self.figures)}>"


def data_address(svg: str) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"


@cache
def _templates() -> Environment:
    folders = [PackageLoader("epibind.plotting"), PackageLoader("epibind", "commands")]
    templates = Environment(
        loader=ChoiceLoader(folders),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "p_value": p_value_text,
        "rounded": rounded_text,
        "thousands": "{:,}".format,
        "given": _given,
    }
    templates.tests["about_layout"] = is_about_layout
    templates.globals["version"] = __version__
    return templates


def _given(value: object) -> str:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return ", ".join(dict.fromkeys(map(_given, value)))
    return str(value)
