"""MultiGPS design files, as the rows of a sheet."""

import re
from pathlib import Path

from epibind.formats.sheet import SheetRow, is_sheet
from epibind.formats.text import FilePath, read_start

_ROW = r"(?im)^[^\t\n]+\t(signal|control)\t"
_COLUMNS = ("reads", "role", "format", "condition", "replicate", "assay")


def is_design(path: FilePath) -> bool:
    """Tell a sheet or a MultiGPS design file from a file of reads."""
    start = read_start(path, 8192).decode(errors="replace")
    header = r'(?im)^(.*[\t,; "])?(reads|condition|sample)([\t,; "].*)?\r?$'
    return bool(
        re.search(_ROW, start)
        or re.search(header, re.sub(r"(?m)^(#|track).*", "", start))
        or is_sheet(path)
    )


def is_multigps(lines: list[str]) -> bool:
    """A sheet may have `control` as its second column, or as an assay."""
    headed = any(re.search(r"(?i)(^|\t)(reads|bam)(\t|$)", line) for line in lines[:100])
    return not headed and any(re.match(_ROW, line) for line in lines)


def multigps_rows(path: Path, lines: list[str]) -> list[SheetRow]:
    rows = []
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.startswith("#"):
            continue
        values = zip(_COLUMNS, map(str.strip, line.split("\t")), strict=False)
        row = SheetRow(path, number, {name: value for name, value in values if value})
        if not re.match(_ROW, line + "\t"):
            raise row.error("expected a file, then Signal or Control, then its format.")
        if row.fields.pop("format", "").upper() == "READDB":
            raise row.error("READDB names a database, which cannot be read. Give the read files.")
        role = "control" if row.fields.pop("role").lower() == "control" else "ChIP"
        row.fields["assay"] = f"{role} {row.fields.get('assay', '')}".strip()
        rows.append(row)
    return rows
