"""From what `learn` is given to the sequences that it learns from."""

from functools import partial
from typing import NamedTuple

from epibind.analysis.learning.settings import LearningSettings
from epibind.commands.shared.inputs import (
    GenomeInput,
    MethylationInput,
    RegionsInput,
    load_genome,
    load_regions,
    path_of,
)
from epibind.genome.regions import Regions, peak_windows
from epibind.genome.source import Genome
from epibind.runtime.errors import AlphabetMismatch, OptionError


class LearningInputs(NamedTuple):
    peaks: Regions
    background: Regions | None
    genome: Genome | None


def load_examples(
    peaks: RegionsInput,
    background: RegionsInput | None,
    genome: GenomeInput | None,
    methylation: MethylationInput | None,
    alphabet: str | None,
    settings: LearningSettings,
) -> LearningInputs:
    """Load the usable peaks and background, and refuse negatives that would be too easy to tell."""
    windows = partial(peak_windows, length=settings.length)
    bound = load_regions(peaks, genome, methylation, alphabet, windows).usable(path=path_of(peaks))
    letters, source = bound.sequences.alphabet, bound.genome
    if source is not None and settings.left_flank + settings.right_flank:
        raise OptionError("Flanks are for the reads of a selection experiment, not for peaks.")
    if source is None and genome is not None:
        source = load_genome(genome, None, alphabet)
    if background is None:
        return LearningInputs(bound, None, source)
    unbound = load_regions(background, source, None, alphabet, windows, letters)
    if (unbound.sequences.level_codes is None) != (bound.sequences.level_codes is None):
        raise AlphabetMismatch(
            "Only one of the peaks and the background lies on the methylome, so a model would "
            "tell them apart by that alone. Give both as intervals."
        )
    return LearningInputs(bound, unbound.usable(path=path_of(background)), source)
