"""Loading and checking the inputs of `explain`."""

from epibind.runtime.errors import InputError
from epibind.study import PeakSet


def two_rows(rows: list[PeakSet], conditions: str | tuple[str, str] | None) -> list[PeakSet]:
    sheet = rows[0].sample.row.sheet
    if conditions is not None:
        names = conditions.split(",") if isinstance(conditions, str) else conditions
        rows = [
            row for name in names for row in rows if row.condition.lower() == name.strip().lower()
        ]
    if len(rows) != 2 or len({row.condition for row in rows}) != 2:
        raise InputError(
            f"two rows are needed, one per cell type, not {len(rows)} with these conditions. "
            "Choose them with --factor and --conditions.",
            sheet,
        )
    if len({row.factor for row in rows}) > 1:
        raise InputError("the two rows are of different factors. Give one factor's peaks.", sheet)
    for row in rows:
        if not row.methylation:
            raise row.sample.row.error("this cell type needs a methylome, under 'methylation'.")
    return rows
