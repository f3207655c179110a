"""Discovery from end to end: prepare the data, search, then describe each motif."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from epibind.analysis.discovery.description import Describer, motif_of
from epibind.analysis.discovery.examples import Examples, Split
from epibind.analysis.discovery.preparation import prepare
from epibind.analysis.discovery.refinement import facing_its_match, refine
from epibind.analysis.discovery.result import Discovery
from epibind.analysis.discovery.search import Search
from epibind.analysis.discovery.settings import Settings
from epibind.analysis.discovery.sites import Sites
from epibind.genome.background import sample_genome
from epibind.genome.regions import Regions
from epibind.motifs.comparison import Library
from epibind.motifs.motif import Motif
from epibind.runtime.errors import OptionError
from epibind.runtime.progress import announce

_SAMPLE_PER_PEAK_LETTER = 50
_SAMPLE_LETTERS = (30_000_000, 150_000_000)


def discover_motifs(
    peaks: Regions, settings: Settings, library: Library, background: Regions | None = None
) -> Discovery:
    """`library` names the motifs. A `background` replaces the negatives of `settings`."""
    if peaks.genome is None and settings.negatives in ("gc", "uniform"):
        raise OptionError("Genomic negatives need peaks with a --genome, not FASTA.")
    announce("Drawing negatives")
    rng, sample = np.random.default_rng(settings.seed), None
    if peaks.genome is not None:
        letters = np.clip(_SAMPLE_PER_PEAK_LETTER * len(peaks.sequences.letters), *_SAMPLE_LETTERS)
        sample = sample_genome(peaks.genome, peaks.table, int(letters), rng)
    data, negatives, natural, share = prepare(
        peaks, settings.negatives or "gc", sample, background, rng
    )
    search = Search(data, settings, natural)
    search.run()
    unbound = background if sample is None else sample
    describer = Describer(peaks, Examples.from_peaks(peaks), unbound, library, share)
    for rank, candidate in enumerate(search.candidates[: settings.max_motifs], 1):
        announce(f"Training motif {rank}")
        others = [other for other in search.candidates if other is not candidate]
        turned = facing_its_match(candidate, library)
        describer.add(turned, refine(turned, others, data, settings, share))
    return Discovery(describer.findings, peaks, negatives, search.set_aside, settings)


def first_motif_in_each_form(
    peaks: Regions, background: Regions | None, kinds: Sequence[str], seed: int
) -> list[Motif]:
    """The first motif, significant or not, as each kind of model over each alphabet available.

    All grow from one PWM, so they differ only in what is compared. Each is named by its form.
    """
    settings = Settings(seed=seed)
    data, _, natural, share = prepare(
        peaks, "shuffled", None, background, np.random.default_rng(seed)
    )
    search = Search(data, settings, natural)
    search.run()
    if not (candidates := search.candidates or search.near_misses[:1]):
        return []
    forms: list[tuple[str, Split, float | None]] = [("plain", data.unmethylated(), None)]
    motifs = []
    for alphabet, letters, split in [*forms, ("methyl", data, share)] if share else forms:
        for kind in kinds:
            refined = refine(
                candidates[0], candidates[1:], letters, replace(settings, model=kind), split
            )
            sites = Sites.likeliest(refined.fit, letters.peaks).at_least(refined.threshold)
            if len(sites):
                motifs.append(motif_of(f"{kind}_{alphabet}", refined.fit, sites, split))
    return motifs
