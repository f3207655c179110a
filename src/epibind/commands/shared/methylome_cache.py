"""Many methylomes, of which only those in use are in memory."""

import threading
from dataclasses import dataclass, field
from pathlib import Path

from epibind.commands.shared.inputs import GenomeInput, load_methylome
from epibind.formats.methylome import is_stored_methylome, write_methylome
from epibind.genome.methylome import Methylome
from epibind.runtime.progress import remark
from epibind.runtime.record import Record, recording

Calls = tuple[Path, ...]
_loading = threading.Lock()


@dataclass(eq=False)
class MethylomeCache:
    folder: str
    """Temporary, so a worker on another machine may not see it, and then pools the calls again."""
    _stored: dict[Calls, str] = field(default_factory=dict)
    _latest: dict[Calls, Methylome] = field(default_factory=dict)

    def check(self, calls: Calls, genome: GenomeInput | None) -> None:
        """Raw calls are slow to read, so the pooled result is stored."""
        methylome = load_methylome(calls, genome)
        if not is_stored_methylome(calls[0]):
            self._stored[calls] = f"{self.folder}/{len(self._stored)}.parquet"
            write_methylome(methylome, Path(self._stored[calls]))

    def take(self, calls: Calls, genome: GenomeInput | None) -> Methylome:
        with _loading:
            if calls not in self._latest:
                self._latest.clear()
                stored = self._stored.get(calls)
                source = [stored] if stored and Path(stored).exists() else calls
                # Whichever data set loads it must remark no more than those that find it here.
                with recording(Record("", is_aside=True)):
                    self._latest[calls] = load_methylome(source, genome)
            remark(*self._latest[calls].notes)
            return self._latest[calls]
