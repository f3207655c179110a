"""Where results go. A destination is checked when it is made, and written only at the end."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from epibind.formats.summary import earlier_files, write_summary
from epibind.formats.tables import table_format, write_table
from epibind.formats.text import FilePath
from epibind.runtime.atomic import atomic_file, atomic_folder, check_destination
from epibind.runtime.progress import announce

STANDARD_OUTPUT = "-"


class Result(Protocol):
    def summary(self) -> dict[str, Any]: ...


class TableOutput:
    """A file, standard output, or (for None) nowhere."""

    def __init__(
        self,
        output: FilePath | None,
        inputs: Iterable[Any],
        piped_as: str = "tsv",
        otherwise: str | None = None,
    ) -> None:
        """`otherwise` is the format for a name that states none."""
        self._output, self._kind = output, piped_as
        if output is not None and output != STANDARD_OUTPUT:
            check_destination(Path(output), folder=False, inputs=_flattened(inputs))
            self._kind = table_format(Path(output), otherwise)

    def write(
        self, table: pl.DataFrame | Iterable[pl.DataFrame], record: dict[str, Any] | None = None
    ) -> None:
        if self._output == STANDARD_OUTPUT:
            write_table(table, None, self._kind)
        elif self._output is not None:
            with atomic_file(Path(self._output)) as scratch:
                write_table(table, scratch, self._kind, record)


class FolderOutput:
    """A folder of tables, plots and a report, with a summary.json that records the run."""

    def __init__(
        self, output: FilePath, command: str, inputs: dict[str, Any], parameters: dict[str, Any]
    ) -> None:
        self.path = Path(output)
        self.run: dict[str, Any] = {"command": command, "inputs": inputs, "parameters": parameters}
        check_destination(self.path, folder=True)

    @contextmanager
    def writing(self, result: Result, report: bool, **more_findings: Any) -> Iterator[Path]:
        """Yield a scratch folder for the tables, and add the report and the summary.

        These files then replace all those of an earlier run.
        """
        inputs = _flattened(self.run["inputs"].values())
        read = {Path(given).resolve() for given in inputs if isinstance(given, str | Path)}
        stale = earlier_files(self.path, self.run["command"])
        with atomic_folder(self.path) as scratch:
            yield scratch
            if report:
                announce("Drawing the report")
                from epibind.commands.shared.catalogue import report_of

                report_of(result, self.run).save(scratch)
            write_summary(scratch, self.run, result.summary() | more_findings)
            for file in scratch.rglob("*"):
                target = self.path / file.relative_to(scratch)
                check_destination(target, folder=file.is_dir(), inputs=read)
                stale.discard(target)
        for file in stale:
            if file.resolve() not in read:
                file.unlink(missing_ok=True)
                for parent in file.relative_to(self.path).parents[:-1]:
                    with suppress(OSError):  # which keeps any folder that still holds something
                        (self.path / parent).rmdir()


def file_stems(names: Iterable[str]) -> list[str]:
    """Users' names, made safe for any file system and kept distinct."""
    stems: list[str] = []
    for name in names:
        stem = re.sub(r"^[.-]|[^\w.+-]+", "_", name)[:150]
        while stem.lower() in map(str.lower, stems):
            stem += "_"
        stems.append(stem)
    return stems


def _flattened(inputs: Iterable[Any]) -> list[Any]:
    return [
        item for given in inputs for item in (given if isinstance(given, list | tuple) else [given])
    ]
