"""Loading and checking the inputs of `explain`."""

from epibind.formats.sheet import SheetRow
from epibind.runtime.errors import InputError


def two_rows(rows: list[SheetRow], conditions: str | tuple[str, str] | None) -> list[SheetRow]:
    sheet = rows[0].sheet
    if conditions is not None:
        names = conditions.split(",") if isinstance(conditions, str) else conditions
        rows = [
            row
            for name in names
            for row in rows
            if row.fields["condition"].lower() == name.strip().lower()
        ]
    if len(rows) != 2 or len({row.fields["condition"] for row in rows}) != 2:
        raise InputError(
            f"two rows are needed, one per cell type, not {len(rows)} with these conditions. "
            "Choose them with --factor and --conditions.",
            sheet,
        )
    if len({row.fields["factor"] for row in rows}) > 1:
        raise InputError("the two rows are of different factors. Give one factor's peaks.", sheet)
    for row in rows:
        if not row.paths("methylation"):
            raise row.error("this cell type needs a methylome, under 'methylation'.")
    return rows
