"""A sheet's rows, and the questions that commands ask of them.

One rule holds throughout. Reads pool by condition and replicate. Methylation and accessibility
describe a cell type, so they pool over all rows of its condition. Each row's peaks are one
experiment. Whatever rows a question does not use are named in a remark.
"""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from epibind.formats.multigps import is_multigps, multigps_rows
from epibind.formats.sheet import SheetRow, read_sheet
from epibind.formats.sheet_dialects import array_names
from epibind.formats.text import FilePath, read_lines, say_layout
from epibind.runtime.errors import InputError, OptionError
from epibind.runtime.progress import remark
from epibind.study.replicates import assign_controls, distinct, pool_replicates
from epibind.study.samples import UNNAMED_FACTOR, Assay, CellData, PeakSet, ReadSet, Sample

_NO_FACTOR = ("input", "igg", "control", "mock")
"""In the factor's column, these mark a control."""


@dataclass(frozen=True, eq=False)
class Study:
    path: Path
    samples: list[Sample]
    shares_controls: bool = True
    """MultiGPS gives a replicate's control to no other."""
    reads_are_chip: bool = False
    """Whether reads of no stated assay can only be ChIP, as in a whole study."""

    @classmethod
    def read(cls, path: FilePath, required: Sequence[str] = ()) -> Study:
        """Read a sheet whose header has the `required` columns, or a MultiGPS design file."""
        if "reads" in required and is_multigps(lines := read_lines(path)):
            say_layout(path, "a MultiGPS design")
            return cls(Path(path), _samples(multigps_rows(Path(path), lines)), False)
        return cls(Path(path), _samples(read_sheet(path, required)))

    @property
    def factors(self) -> list[str]:
        """Those with reads or peaks."""
        bound = [*self.chip_rows(), *self.peak_rows()]
        return list(dict.fromkeys(sample.factor or UNNAMED_FACTOR for sample in bound))

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (sample.condition for sample in self.samples))))

    def cell_names(self) -> list[str]:
        """Return the conditions that have data of their own; a shared control makes none."""
        kept = [row for row in self.samples if row.assay not in (Assay.CONTROL, Assay.OTHER)]
        return list(dict.fromkeys(sample.cell_name for sample in kept))

    def calls_of(self, sample: Sample) -> list[Path]:
        return _calls_of([sample])

    def matrix_of(self, sample: Sample) -> Path | None:
        """An array's row may name its matrix under `methylation` or `reads` too."""
        columns = ["array", *(["methylation", "reads"] if sample.assay is Assay.ARRAY else [])]
        return next((sample.row.path(column) for column in columns if sample.has(column)), None)

    def open_assay(self, condition: str) -> str | None:
        """Return "atac" or "dnase" if the sheet says which a cell type's cuts are."""
        assays = {row.assay for row in self.samples if row.cell_name == condition}
        stated = [assay.name.lower() for assay in assays if assay and assay.is_accessibility]
        return stated[0] if len(stated) == 1 else None

    def chip_rows(self, factor: str | None = None) -> list[Sample]:
        controls = {name for sample in self.samples for name in sample.row.values("control")}
        return [
            sample
            for sample in self.samples
            if sample.assay in (Assay.CHIP, None)
            and sample.has("reads")
            and sample.name not in controls
            and sample.is_of(factor)
        ]

    def peak_rows(self, factor: str | None = None) -> list[Sample]:
        """Beside ChIP rows, the peaks of an ATAC or DNase row are open regions, not a factor's."""
        assays = [Assay.CHIP, Assay.METHYLATION, Assay.ARRAY, None]
        if all(sample.assay is not Assay.CHIP for sample in self.samples):
            assays += [Assay.ATAC, Assay.DNASE]
        return [
            sample
            for sample in self.samples
            if sample.assay in assays and sample.has("peaks") and sample.is_of(factor)
        ]

    def chip_replicates(self, factor: str | None = None) -> list[ReadSet]:
        self._require("reads", [Assay.CHIP, Assay.CONTROL, None], unless="peaks")
        if not (rows := self.chip_rows(factor)):
            raise InputError(f"it names no signal reads{_of(factor)}.", self.path)
        pairs = {(sample.condition, sample.factor) for sample in rows}
        if len(pairs) > len({condition for condition, _ in pairs}):
            raise InputError(
                f"one condition has several factors ({', '.join(self.factors)}). Choose one with "
                "--factor, or give each its own condition.",
                self.path,
            )
        replicates = pool_replicates(rows)
        controls = assign_controls(replicates, self.samples, self.shares_controls)
        self.name_unused([*rows, *controls])
        return replicates

    def open_replicates(self) -> list[ReadSet]:
        """Return the replicates of ATAC or DNase reads."""
        self._require("reads", [Assay.ATAC, Assay.DNASE], unless="accessibility")
        rows = [sample for sample in self.samples if self._open_column(sample)]
        if not rows:
            raise InputError("the sheet has no rows of ATAC or DNase reads.", self.path)
        self.name_unused(rows)
        return pool_replicates([_as_reads(row, self._open_column(row)) for row in rows])

    def peak_sets(self, factor: str | None = None, *, by_condition: bool = True) -> list[PeakSet]:
        """Unless `by_condition` is False, every one must name its cell type."""
        if not self.peak_rows():
            raise InputError(
                "the sheet needs a column 'peaks' that names files of peaks.", self.path
            )
        for sample in self.samples:
            is_bare = not any(
                map(sample.has, ("peaks", "reads", "methylation", "array", "accessibility"))
            )
            if sample.assay in (Assay.CHIP, None) and is_bare and sample.is_of(factor):
                raise sample.row.error("give exactly one file under 'peaks'.")
        if not (rows := self.peak_rows(factor)):
            raise InputError(f"no row has peaks{_of(factor)}.", self.path)
        if by_condition:
            _require_filled("condition", rows)
        sources = {row: self._rows_of_cell(row) for row in rows}
        described = [
            other
            for others in sources.values()
            for other in others
            if _calls_column(other) or self.matrix_of(other)
        ]
        self.name_unused([*rows, *described])
        return [
            PeakSet(
                row,
                row.row.path("peaks"),
                tuple(_calls_of(sources[row])),
                tuple(distinct(filter(None, map(self.matrix_of, sources[row])))),
            )
            for row in rows
        ]

    def cell_types(self, factor: str | None = None) -> list[CellData]:
        """Return the cell types that have peaks of one factor. Their files may span rows."""
        rows = self.peak_rows(factor)
        if len(factors := sorted({row.factor for row in rows if row.factor})) > 1:
            raise OptionError(
                f"The sheet has several factors ({', '.join(factors)}). Choose one with --factor."
            )
        if not rows:
            raise InputError(f"no row has peaks{_of(factor)}.", self.path)
        _require_filled("condition", rows)
        names = list(dict.fromkeys(row.condition or "" for row in rows))
        described = [row for row in self.samples if _calls_column(row) or self._open_column(row)]
        self.name_unused([*rows, *(row for row in described if row.condition in names)])
        return [self.cell_type(name, factor) for name in names]

    def cell_type(self, condition: str, factor: str | None = None) -> CellData:
        rows = [sample for sample in self.samples if sample.cell_name == condition]
        bound = [row for row in self.peak_rows(factor) if row.cell_name == condition]
        reads = (path for row in rows for path in row.row.paths(self._open_column(row)))
        return CellData(
            name=condition,
            peaks=_files_of(bound, "peaks"),
            relaxed_peaks=_files_of(bound, "relaxed_peaks"),
            accessibility=distinct(reads),
            methylation=_calls_of(rows),
        )

    def tracks(self) -> dict[str, list[Path]]:
        """Return every row's reads, whatever its assay, under a name that describes it."""
        _require_filled("reads", self.samples)
        tracks: dict[str, list[Path]] = {}
        for sample in self.samples:
            paths, fields = sample.row.paths("reads"), sample.row.fields
            described = " ".join(filter(None, map(fields.get, ("condition", "factor", "assay"))))
            stem = Path(paths[0].name.removesuffix(".gz")).stem
            name = sample.name or fields.get("name") or described or stem
            tracks[f"{name} (line {sample.row.line})" if name in tracks else name] = paths
        return tracks

    def cohort(self, columns: Collection[str]) -> pl.DataFrame:
        """Return the array samples, each named as it is among a matrix's `columns`."""
        rows = [row for row in self.samples if row.assay in (Assay.ARRAY, Assay.METHYLATION, None)]
        if not rows:
            raise InputError("the sheet has no rows of methylation arrays.", self.path)
        _require_filled("sample", rows)
        self.name_unused(rows)
        known, table = {column.lower() for column in columns}, []
        for row in rows:
            names = array_names(row.row.fields)
            name = next((name for name in names if name.lower() in known), names[0])
            table.append(row.row.fields | {"sample": name})
        return pl.DataFrame(table, infer_schema_length=None)

    def _open_column(self, sample: Sample) -> str:
        """Return the column that holds a row's ATAC or DNase reads, or "" if none does."""
        if sample.has("accessibility"):
            return "accessibility"
        if sample.assay is not None:
            return "reads" if sample.assay.is_accessibility and sample.has("reads") else ""
        is_chip = (
            self.reads_are_chip
            or sample.has("control")
            or any(
                other.has("accessibility") or (sample.factor and other.assay)
                for other in self.samples
            )
        )
        return "reads" if sample.has("reads") and not is_chip else ""

    def _rows_of_cell(self, sample: Sample) -> list[Sample]:
        """Without conditions, a row has its own methylation, or that of rows without peaks."""
        alike = [other for other in self.samples if other.condition == sample.condition]
        if sample.condition is not None:
            return alike
        is_described = sample.has("methylation") or sample.has("array")
        return [sample] if is_described else [other for other in alike if not other.has("peaks")]

    def _require(self, column: str, assays: list[Assay | None], unless: str) -> None:
        others = (unless, "methylation", "array", "accessibility")
        rows = [
            row for row in self.samples if row.assay in assays and not any(map(row.has, others))
        ]
        _require_filled(column, rows)

    def name_unused(self, used: Iterable[Sample]) -> None:
        if unused := sorted(set(self.samples) - set(used), key=lambda sample: sample.row.line):
            kinds = Counter(
                row.row.fields.get("assay") or row.factor or row.condition for row in unused
            )
            what = ", ".join(filter(None, list(kinds)[:8]))
            lines = ", ".join(str(sample.row.line) for sample in unused[:20])
            remark(
                f"{self.path}: {len(unused)} of {len(self.samples)} rows are not used here"
                f"{f' ({what})' if what else ''}: line{'s' if unused[1:] else ''} {lines}"
                f"{', ...' if unused[20:] else '.'}"
            )


def _samples(rows: list[SheetRow]) -> list[Sample]:
    spellings: dict[tuple[str, str], str] = {}
    samples = []
    for row in rows:
        fields = row.fields
        for column in fields.keys() & {"condition", "factor"}:
            fields[column] = spellings.setdefault(
                (column, _plainly(fields[column])), fields[column]
            )
        assay = Assay.named(fields["assay"]) if "assay" in fields else None
        if assay in (Assay.CHIP, None) and fields.get("factor", "").lower() in _NO_FACTOR:
            assay = Assay.CONTROL
        replicate = fields.get("replicate", "").removesuffix(".0") or None
        samples.append(
            Sample(
                row,
                assay,
                name=fields.get("sample"),
                condition=fields.get("condition"),
                factor=fields.get("factor"),
                replicate=replicate,
            )
        )
    return samples


def _plainly(name: str) -> str:
    """Drop what the eye does not see: case, the kind of space, how an accent is encoded."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _calls_column(sample: Sample) -> str:
    """A bisulfite row may name its calls under `reads`, like the rows beside it."""
    if sample.has("methylation") and sample.assay is not Assay.ARRAY:
        return "methylation"
    is_calls = (
        not sample.row.fields.get("reads", ".bam").lower().endswith((".bam", ".cram", ".sam"))
    )
    return "reads" if sample.assay is Assay.METHYLATION and is_calls else ""


def _calls_of(samples: Iterable[Sample]) -> list[Path]:
    return distinct(path for sample in samples for path in sample.row.paths(_calls_column(sample)))


def _files_of(samples: Iterable[Sample], column: str) -> list[Path]:
    return distinct(path for sample in samples for path in sample.row.paths(column))


def _as_reads(sample: Sample, column: str) -> Sample:
    row = replace(sample.row, fields=sample.row.fields | {"reads": sample.row.fields[column]})
    return replace(sample, row=row)


def _require_filled(column: str, samples: Iterable[Sample]) -> None:
    for sample in samples:
        if not sample.has(column):
            raise sample.row.error(f"the '{column}' column is empty. Fill it in.")


def _of(factor: str | None) -> str:
    return f" for the factor {factor}" if factor else ""
