"""How results leave: as lines on the terminal, a table, a folder of files, or a report."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import polars as pl

from epibind.commands.shared.folders import OutputDirectory
from epibind.formats.summary import FILE_NAME, write_summary
from epibind.formats.tables import table_format, write_table
from epibind.formats.text import FilePath
from epibind.plotting.conclusion import Conclusion
from epibind.runtime.atomic import atomic_file
from epibind.runtime.errors import require_choice
from epibind.runtime.progress import announce
from epibind.runtime.results import Result
lazy from epibind.plotting.report import Report

STANDARD_OUTPUT = "-"

Content = pl.DataFrame | Iterable[pl.DataFrame] | Callable[[Path], object] | None
"""A table, its batches, a function that writes to a path, or None for no such file."""

_presentations: dict[type, Presentation[Any]] = {}


@dataclass(frozen=True)
class Presentation[Presented: Result]:
    """How a class of results is shown and saved. Each command's `output.py` makes its own."""

    result_class: type[Presented]
    conclusion: Callable[[Presented], Conclusion]
    report: str
    """The function that builds its `Report`, as "module:function" in the result's package."""
    files: Mapping[str, Callable[[Presented], Content]] = field(default_factory=dict)
    """By file name, in the order of writing."""
    named_files: Callable[[Presented], Mapping[str, Content]] = lambda _: {}
    """Files whose names depend on the input. The command claims those before its work."""
    summary: Callable[[Presented], dict[str, Any]] = lambda result: result.summary()

    def __post_init__(self) -> None:
        _presentations[self.result_class] = self


def presentation_of(result: Result) -> Presentation[Any]:
    import_module(f"epibind.commands.{result._package}.output")
    return next(_presentations[kind] for kind in type(result).__mro__ if kind in _presentations)


def file_names_of(package: str) -> list[str]:
    """Return the fixed names of the files that a command may write."""
    presentations = vars(import_module(f"epibind.commands.{package}.output")).values()
    names = [
        name for each in presentations if isinstance(each, Presentation) for name in each.files
    ]
    return [*names, FILE_NAME, "report.html"]


def conclusion_of(result: Result) -> Conclusion:
    return presentation_of(result).conclusion(result)


def report_of(result: Result) -> Report:
    presentation = presentation_of(result)
    module, function = presentation.report.split(":")
    package = presentation.result_class._package
    report = getattr(import_module(f"epibind.commands.{package}.{module}"), function)(result)
    return replace(report, conclusion=presentation.conclusion(result), record=result.record)


def save(result: Result, folder: FilePath, *, report: bool, plot_format: str) -> None:
    require_choice("plot-format", plot_format, ("svg", "pdf", "png"))
    record = replace(result.record, files_replaced=set())
    with OutputDirectory(Path(folder), record) as directory:
        publish(result, directory, report, plot_format)


def publish(result: Result, folder: OutputDirectory, report: bool, plot_format: str) -> None:
    write_result(result, folder.scratch, report, plot_format)
    folder.publish()


def write_result(result: Result, folder: Path, report: bool, plot_format: str) -> None:
    """Write a result's files, report and summary into a scratch folder."""
    presentation = presentation_of(result)
    for name, content_of in presentation.files.items():
        _write(content_of(result), folder / name)
    for name, content in presentation.named_files(result).items():
        _write(content, folder / name)
    if report:
        announce("Drawing the report")
        report_of(result).save(folder, plot_format)
    write_summary(folder, result.record, presentation.summary(result))


def _write(content: Content, path: Path) -> None:
    if content is None:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    if callable(content):
        content(path)
    else:
        write_table(content, path)


class TableOutput:
    """A file, standard output, or (for None) nowhere."""

    def __init__(
        self, output: FilePath | None, piped_as: str = "tsv", otherwise: str | None = None
    ) -> None:
        """`otherwise` is the format for a name that states none."""
        self._output, self.kind = output, piped_as
        if output is not None and output != STANDARD_OUTPUT:
            self.kind = table_format(Path(output), otherwise)

    def write(
        self, table: pl.DataFrame | Iterable[pl.DataFrame], record: dict[str, Any] | None = None
    ) -> None:
        if self._output == STANDARD_OUTPUT:
            write_table(table, None, self.kind)
        elif self._output is not None:
            with atomic_file(Path(self._output)) as scratch:
                write_table(table, scratch, self.kind, record)


def file_stems(names: Iterable[str]) -> list[str]:
    """Make users' names safe for any file system, and keep them distinct."""
    stems: dict[str, str] = {}
    for name in names:
        stem = re.sub(r"^[.-]|[^\w.+-]+", "_", name)[:150]
        while stem.lower() in stems:
            stem += "_"
        stems[stem.lower()] = stem
    return list(stems.values())
