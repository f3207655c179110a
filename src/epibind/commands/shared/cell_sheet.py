"""From the rows of a sheet to each cell type's peaks, accessibility and methylation."""

from collections.abc import Sequence
from dataclasses import dataclass

from epibind.commands.shared.cuts import OPEN_ASSAYS, ReadsInput, TableInput
from epibind.commands.shared.experiments import BINDING_ASSAYS, METHYLATION_ASSAYS
from epibind.commands.shared.inputs import MethylationInput
from epibind.formats.sheet import SheetRow, read_sheet
from epibind.formats.text import FilePath
from epibind.runtime.errors import InputError, OptionError

COLUMNS = ("peaks", "relaxed_peaks", "accessibility", "methylation")


@dataclass(frozen=True)
class CellFiles:
    name: str
    peaks: Sequence[TableInput]
    relaxed_peaks: Sequence[TableInput]
    accessibility: ReadsInput | None
    methylation: MethylationInput | None


def cell_files(sheet: FilePath, factor: str | None) -> list[CellFiles]:
    """A cell type's files may stand on one row, or on a row for each assay."""
    rows = read_sheet(sheet, ("condition",), (*BINDING_ASSAYS, *METHYLATION_ASSAYS, *OPEN_ASSAYS))
    factors = {_lower(row, "factor") for row in rows if "peaks" in row.fields} - {""}
    if factor is None and len(factors) > 1:
        raise OptionError(
            f"The sheet has several factors ({', '.join(sorted(factors))}). Choose one with "
            "--factor."
        )
    has_chip_rows = any(_lower(row, "assay").startswith(BINDING_ASSAYS) for row in rows)
    by_cell: dict[str, list[SheetRow]] = {}
    for row in rows:
        is_open = _lower(row, "assay").startswith(OPEN_ASSAYS)
        if "reads" in row.fields and (is_open or "assay" not in row.fields):
            row.fields.setdefault("accessibility", row.fields["reads"])
        # The peaks of an ATAC row are open regions, not the factor's.
        if (is_open and has_chip_rows) or (factor and _lower(row, "factor") != factor.lower()):
            row.fields.pop("peaks", None)
            row.fields.pop("relaxed_peaks", None)
        by_cell.setdefault(_lower(row, "condition"), []).append(row)
    cells = []
    for own in by_cell.values():
        peaks, relaxed, reads, calls = (
            list(dict.fromkeys(path for row in own for path in row.paths(column)))
            for column in COLUMNS
        )
        if peaks:
            cells.append(
                CellFiles(own[0].fields["condition"], peaks, relaxed, reads or None, calls or None)
            )
    if not cells:
        raise InputError(f"no row has peaks{f' for the factor {factor}' if factor else ''}.", sheet)
    for column in COLUMNS[2:]:
        lacking = [cell.name for cell in cells if getattr(cell, column) is None]
        if 0 < len(lacking) < len(cells):
            raise InputError(
                f"{lacking[0]} has no {column}, but others have. Give it for all or none.", sheet
            )
    return cells


def _lower(row: SheetRow, column: str) -> str:
    return row.fields.get(column, "").lower()
