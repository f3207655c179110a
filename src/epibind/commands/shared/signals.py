"""Open reads or tracks as a signal along the genome, and as evidence for a prediction."""

from dataclasses import dataclass

from epibind.analysis.prediction.evidence import CellEvidence
from epibind.commands.options import CutOptions
from epibind.commands.shared.cuts import CutFiles, ReadsInput
from epibind.commands.shared.inputs import MethylationInput, as_paths, load_methylome
from epibind.formats.bigwig import BigWig, BigWigSignal
from epibind.formats.reads import is_track
from epibind.formats.reads.tracks import Track
from epibind.genome.contigs import ContigNames
from epibind.genome.reads import check_header
from epibind.genome.signal import Signal, Steps
from epibind.genome.source import Genome
from epibind.runtime.errors import InputError


@dataclass(frozen=True, eq=False)
class SignalFiles:
    """Opened at once, so that a bad file is refused early; read when they are needed."""

    files: Track | CutFiles

    @classmethod
    def open(cls, given: ReadsInput, options: CutOptions) -> SignalFiles:
        paths = as_paths(given)
        if not (tracks := [path for path in paths if is_track(path)]):
            return cls(CutFiles.open(paths, options))
        if len(paths) > 1:
            raise InputError("a track cannot be pooled with other files. Give it alone.", tracks[0])
        return cls(Track.open(tracks[0]))

    def read(self, genome: Genome) -> Signal:
        if isinstance(self.files, CutFiles):
            return self.files.read(genome)
        check_header(self.files, genome.lengths)
        if not isinstance(self.files.file, BigWig):
            return Steps.collect(self.files, genome.lengths)
        names = ContigNames(genome.lengths).mapping(self.files.contig_lengths)
        return BigWigSignal(
            self.files.file.path.absolute(), {chrom: name for name, chrom in names.items()}
        )


def load_evidence(
    genome: Genome, methylation: MethylationInput | None, accessibility: SignalFiles | None
) -> CellEvidence:
    methylome = None if methylation is None else load_methylome(methylation, genome)
    return CellEvidence.of(genome, methylome, accessibility.read(genome) if accessibility else None)
