"""The JASPAR matrices that come with the package. Most runs read them, so they skip all checks."""

import gzip
from functools import cache
from pathlib import Path

import numpy as np

from epibind.motifs.motif import Motif, is_called
from epibind.runtime.errors import InputError

FOLDER = Path(__file__).parent / "jaspar2024"
_ALL_BUT_COUNTS = str.maketrans("", "", "ACGT[]")


def jaspar_motifs(key: str) -> list[Motif]:
    """Find a group, a name or an id. Vertebrates come first, since groups reuse names."""
    groups = sorted(file.name.partition(".")[0] for file in FOLDER.glob("*.gz"))
    if key.lower() in groups:
        return [_motif(*record) for record in _records(key.lower())]
    for group in ["vertebrates", *groups]:
        if found := [
            _motif(id, name, rows)
            for id, name, rows in _records(group)
            if is_called(f"{id} {name}", key, id)
        ]:
            return found
    raise InputError(
        f"JASPAR 2024 CORE has no current matrix {key!r}. Give a name (CTCF), an id (MA0139 or "
        f"MA0139.2) or a group ({', '.join(groups)})."
    )


@cache
def _records(group: str) -> list[list[str]]:
    """Give each matrix's id, name and rows."""
    text = gzip.decompress((FOLDER / f"{group}.jaspar.gz").read_bytes()).decode()
    parts = (record.partition("\n") for record in text.split(">")[1:])
    return [[*header.split(maxsplit=1), rows] for header, _, rows in parts]


@cache
def _motif(id: str, name: str, rows: str) -> Motif:
    counts = np.array(rows.translate(_ALL_BUT_COUNTS).split(), float)
    return Motif.from_counts(id, name, counts.reshape(4, -1).T)
