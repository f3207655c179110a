"""Loading and checking the inputs of `determinants`."""

from epibind.commands.shared.cuts import ReadsInput
from epibind.commands.shared.inputs import (
    path_of,
    stem_of,
)
from epibind.formats.sheet import read_sheet
from epibind.formats.text import FilePath


def name_of(given: object, otherwise: str) -> str:
    path = path_of(given)
    return stem_of(path) if path else otherwise


def sheet_tracks(sheet: FilePath) -> dict[str, ReadsInput]:
    tracks: dict[str, ReadsInput] = {}
    for row in read_sheet(sheet, ("reads",), ("",)):
        paths = row.paths("reads")
        described = " ".join(
            row.fields[own] for own in ("condition", "factor", "assay") if own in row.fields
        )
        name = (
            row.fields.get("sample") or row.fields.get("name") or described or name_of(paths[0], "")
        )
        tracks[f"{name} (line {row.line})" if name in tracks else name] = paths
    return tracks
