"""Results save and show themselves, without their own code knowing a file layout or a plot."""

import os
from importlib import import_module
from typing import Any, ClassVar

from epibind.runtime.record import Record


class Result:
    """`package` is the folder under `commands` whose `output.py` presents this class."""

    _package: ClassVar[str]

    def __init_subclass__(cls, package: str | None = None) -> None:
        if package:
            cls._package = package

    @property
    def record(self) -> Record:
        """The command, inputs, parameters and remarks that this result came from."""
        return self.__dict__.get("_record") or Record(self._package.replace("_", " "))

    def keep_record(self, record: Record) -> None:
        self.__dict__["_record"] = record

    def summary(self) -> dict[str, Any]:
        """The findings, as summary.json holds them."""
        return {}

    def save(
        self, folder: str | os.PathLike[str], *, report: bool = True, plot_format: str = "svg"
    ) -> None:
        """Write the tables, report.html, its plots and summary.json, as the command would."""
        _outputs().save(self, folder, report=report, plot_format=plot_format)

    def report(self) -> Any:
        """Return the `Report`, with its `.headline`, `.notes`, `.figures` and `.html()`."""
        return _outputs().report_of(self)

    def _repr_html_(self) -> str:
        return self.report().framed()


def _outputs() -> Any:
    """The one upward call."""
    return import_module("epibind.commands.shared.outputs")
