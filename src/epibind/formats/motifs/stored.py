"""Our own motifs.json."""

from collections.abc import Sequence
from pathlib import Path

from epibind.formats.stored_json import MOTIFS
from epibind.formats.text import FilePath
from epibind.motifs.motif import Motif


def write_stored(motifs: Sequence[Motif], path: Path) -> None:
    MOTIFS.write({"motifs": [motif.to_dict() for motif in motifs]}, path)


def read_stored(path: FilePath) -> list[Motif]:
    return MOTIFS.read(path, lambda document: list(map(Motif.from_dict, document["motifs"])))
