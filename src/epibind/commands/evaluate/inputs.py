"""Loading and checking the inputs of `evaluate`."""

from dataclasses import dataclass
from pathlib import Path

from epibind.commands.shared.inputs import MotifsInput, load_motifs
from epibind.formats.motifs.stored import read_stored, write_stored
from epibind.motifs.motif import Motif
from epibind.runtime.atomic import atomic_file
from epibind.runtime.errors import InputError
from epibind.study import PeakSet


@dataclass(frozen=True)
class FoldFolder:
    path: Path

    def load(self, key: str) -> list[Motif] | None:
        try:
            return read_stored(self.path / f"{key}.json")
        except InputError:
            return None

    def save(self, key: str, motifs: list[Motif]) -> None:
        with atomic_file(self.path / f"{key}.json") as scratch:
            write_stored(motifs, scratch)


def outside_motifs(peak_sets: list[PeakSet], for_all: MotifsInput | None) -> dict[str, list[Motif]]:
    files: dict[str, dict[Path, None]] = {}
    for each in peak_sets:
        files.setdefault(each.factor, {}).update(dict.fromkeys(each.sample.row.paths("motifs")))
    shared = [] if for_all is None else load_motifs(for_all)
    return {
        factor: shared + [motif for path in paths for motif in load_motifs(path)]
        for factor, paths in files.items()
    }
