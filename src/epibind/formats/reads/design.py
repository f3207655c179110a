"""Which read files make which replicate: from our sheet, or a MultiGPS design file."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from epibind.formats.sheet import SheetRow, is_sheet, read_sheet
from epibind.formats.text import FilePath, read_lines, read_start
from epibind.runtime.errors import InputError

_MULTIGPS_ROW = r"(?i)^[^\t\n]+\t(signal|control)\t"


@dataclass
class ReplicateFiles:
    name: str
    condition: str
    fields: dict[str, str] = field(default_factory=dict)
    reads: list[Path] = field(default_factory=list)
    controls: list[Path] = field(default_factory=list)

    @property
    def is_exo(self) -> bool:
        return re.search(r"(?i)exo|nexus", self.fields.get("assay", "")) is not None


def is_design(path: FilePath) -> bool:
    start = read_start(path, 8192).decode(errors="replace")
    header = r'(?im)^(.*[\t,; "])?(reads|condition|sample)([\t,; "].*)?\r?$'
    return bool(
        re.search(f"(?m){_MULTIGPS_ROW[4:]}", start, re.IGNORECASE)
        or re.search(header, re.sub(r"(?m)^(#|track).*", "", start))
        or is_sheet(path)
    )


def read_design(path: FilePath) -> list[ReplicateFiles]:
    """Rows of one condition and replicate are pooled.

    A replicate takes its own control, or else its condition's, or else the run's.
    """
    lines = read_lines(path)
    is_multigps = any(re.match(_MULTIGPS_ROW, line) for line in lines)
    signals, controls = _multigps_rows(Path(path), lines) if is_multigps else _sheet_rows(path)
    _require_conditions(signals)
    replicates: dict[tuple[str, str], ReplicateFiles] = {}
    spellings: dict[str, str] = {}
    for row in signals:
        condition = row.fields.get("condition", "sample")
        condition = spellings.setdefault(condition.lower(), condition)
        number = (
            row.fields.get("replicate")
            or row.fields.get("sample")
            or str(1 + sum(key[0] == condition for key in replicates))
        )
        name = row.fields.get("sample", f"{condition}_{number}")
        if any(
            other.name == name for key, other in replicates.items() if key != (condition, number)
        ):
            name = f"{condition}_{number}"
        replicate = replicates.setdefault(
            (condition, number), ReplicateFiles(name, condition, row.fields)
        )
        replicate.reads += row.paths("reads")
        replicate.controls += [
            file for file in row.paths("control") if file not in replicate.controls
        ]
    if not replicates:
        raise InputError("it names no signal reads.", path)
    for (condition, number), replicate in replicates.items():
        siblings = [
            file
            for other in replicates.values()
            if other.condition == condition and not is_multigps
            for file in other.controls
        ]
        scopes = [
            [file for row in controls if _scope(row) == scope for file in row.paths("reads")]
            for scope in ((condition.lower(), number), (condition.lower(), ""), ("", ""))
        ]
        replicate.controls = list(
            dict.fromkeys(
                next(filter(None, [replicate.controls, *scopes[:2], siblings, scopes[2]]), [])
            )
        )
    return list(replicates.values())


def _require_conditions(rows: list[SheetRow]) -> None:
    """Only a sheet of one condition may leave it out."""
    samples: dict[str, str | None] = {}
    for row in (row for row in rows if "condition" not in row.fields):
        number, sample = row.fields.get("replicate"), row.fields.get("sample")
        if any("condition" in other.fields for other in rows):
            raise row.error("the condition is empty. Fill it in.")
        if number and samples.setdefault(number, sample) != sample:
            raise row.error(f"two samples are replicate {number}. Add a condition column.")


def _scope(row: SheetRow) -> tuple[str, str]:
    return row.fields.get("condition", "").lower(), row.fields.get("replicate", "")


def _sheet_rows(path: FilePath) -> tuple[list[SheetRow], list[SheetRow]]:
    """A control is a file, or the sample name of another row, or a row of the assay input."""
    rows = read_sheet(path, ("reads",), ("chip", "cut", "input", "control", "igg"))
    files: dict[str, list[str]] = {}
    for row in rows:
        row.paths("reads")  # so that a fault is told by its own line
        files.setdefault(row.fields.get("sample", ""), []).append(row.fields["reads"])
    given = [
        list(filter(None, map(str.strip, row.fields.get("control", "").split(";")))) for row in rows
    ]
    named = {name for names in given for name in names} & files.keys()
    signals, controls = list[SheetRow](), list[SheetRow]()
    for row, names in zip(rows, given, strict=True):
        if names:
            row.fields["control"] = ";".join(
                file for name in names for file in files.get(name, [name])
            )
        if row.fields.get("sample") not in named:
            is_control = row.fields.get("assay", "").lower().startswith(("input", "control", "igg"))
            (controls if is_control else signals).append(row)
    if len({row.fields.get("factor", "").lower() for row in signals}) > 1 and len(
        {_scope(row)[0] for row in signals}
    ) < len({(row.fields.get("factor", "").lower(), _scope(row)[0]) for row in signals}):
        raise InputError(
            "one condition has several factors. Give each its own sheet, or its own condition.",
            path,
        )
    return signals, controls


def _multigps_rows(path: Path, lines: list[str]) -> tuple[list[SheetRow], list[SheetRow]]:
    signals, controls = list[SheetRow](), list[SheetRow]()
    for number, line in enumerate(lines, 1):
        if line.strip() and not line.startswith("#"):
            values = zip(
                ("reads", "role", "format", "condition", "replicate", "assay"),
                map(str.strip, line.split("\t")),
                strict=False,
            )
            row = SheetRow(path, number, {name: value for name, value in values if value})
            if not re.match(_MULTIGPS_ROW, line + "\t"):
                raise row.error("expected a file, then Signal or Control, then its format.")
            if row.fields.get("format", "").upper() == "READDB":
                raise row.error(
                    "READDB names a database, which cannot be read. Give the read files."
                )
            (signals if row.fields["role"].lower() == "signal" else controls).append(row)
    return signals, controls
