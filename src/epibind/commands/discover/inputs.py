"""From what `discover` is given to the sequences that it learns from."""

from dataclasses import dataclass
from functools import partial

from epibind.analysis.discovery.settings import Settings
from epibind.commands.shared.inputs import (
    GenomeInput,
    MethylationInput,
    RegionsInput,
    load_regions,
    path_of,
)
from epibind.genome.regions import SHORTEST_SEQUENCE, Regions, peak_windows


@dataclass(frozen=True, eq=False)
class DiscoveryInputs:
    """All but the peaks."""

    genome: GenomeInput | None
    methylation: MethylationInput | None
    background: RegionsInput | None
    alphabet: str | None
    length: int | None
    settings: Settings

    def load(self, peaks: RegionsInput) -> tuple[Regions, Regions | None]:
        """The usable peaks, and the usable background if one is given."""
        windows = partial(peak_windows, length=self.length)
        least = max(SHORTEST_SEQUENCE, self.settings.width or 0)
        regions = load_regions(peaks, self.genome, self.methylation, self.alphabet, windows)
        regions = regions.usable(least, path_of(peaks))
        if self.background is None:
            return regions, None
        genome, letters = regions.genome or self.genome, regions.sequences.alphabet
        unbound = load_regions(self.background, genome, None, self.alphabet, windows, letters)
        return regions, unbound.usable(least, path_of(self.background))
