"""From what `discover` is given to what its analysis needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from epibind.analysis.discovery.run import PeakEvidence
from epibind.analysis.discovery.settings import Settings
from epibind.commands.options import CutOptions
from epibind.commands.shared.cuts import ReadsInput
from epibind.commands.shared.inputs import (
    GenomeInput,
    MethylationInput,
    MotifsInput,
    RegionsInput,
    load_genome,
    load_regions,
    path_of,
    require_same_alphabet,
)
from epibind.commands.shared.known_library import load_genes, load_library
from epibind.formats.text import FilePath
from epibind.genome.alphabet import METHYL
from epibind.genome.regions import SHORTEST_SEQUENCE, Regions, peak_windows
from epibind.genome.signal import Signal
from epibind.motifs.motif import Motif
from epibind.runtime.errors import OptionError
lazy from epibind.commands.shared.signals import SignalFiles

_SHORTEST_READ = 12
"""Selection experiments randomise as few as 14 letters, which a site may overhang."""


@dataclass(frozen=True, eq=False)
class DiscoveryInputs:
    """All but the peaks and their factor, which a sheet gives row by row."""

    settings: Settings
    genome: GenomeInput | None
    methylation: MethylationInput | None
    background: RegionsInput | None
    alphabet: str | None
    length: int | None
    library: MotifsInput | None
    motifs: Sequence[Motif]
    gtf: FilePath | None
    accessibility: ReadsInput | None

    def load_sets(self, peaks: RegionsInput) -> tuple[Regions, Regions | None]:
        """Load the usable peaks, and the usable background if one is given."""
        windows = partial(peak_windows, length=self.length)
        regions = load_regions(peaks, self.genome, self.methylation, self.alphabet, windows)
        are_reads = regions.sequences.lengths.max() < SHORTEST_SEQUENCE
        least = max(_SHORTEST_READ if are_reads else SHORTEST_SEQUENCE, self.settings.width or 0)
        regions = regions.usable(least, path_of(peaks))
        for motif in self.motifs:
            if motif.alphabet == METHYL:
                require_same_alphabet(motif, regions.sequences.alphabet)
        if self.background is None:
            return regions, None
        genome, letters = regions.genome or self.genome, regions.sequences.alphabet
        unbound = load_regions(self.background, genome, None, self.alphabet, windows, letters)
        return regions, unbound.usable(least, path_of(self.background))

    def load(self, peaks: RegionsInput, factor: str | None) -> PeakEvidence:
        regions, background = self.load_sets(peaks)
        genome = regions.genome
        if genome is None and self.genome is not None:
            genome = load_genome(self.genome)
        return PeakEvidence(
            peaks=regions,
            library=load_library(self.library, genome, factor),
            background=background,
            genome=genome,
            motifs=self.motifs,
            factor=factor,
            genes=None if self.gtf is None else load_genes(self.gtf, regions.genome),
            accessibility=self._accessibility(regions),
        )

    def _accessibility(self, peaks: Regions) -> Signal | None:
        if self.accessibility is None:
            return None
        if peaks.genome is None or peaks.sequences.alphabet != METHYL:
            raise OptionError(
                "--accessibility is allowed for when methylation's effect is measured, so it needs "
                "peaks with a --genome and --methylation."
            )

        return SignalFiles.open(self.accessibility, CutOptions()).read(peaks.genome)
