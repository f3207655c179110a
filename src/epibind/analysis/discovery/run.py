"""Discovery from end to end: prepare the data, search, then describe each motif."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from epibind.analysis.discovery.description import SiteCaller, motif_of
from epibind.analysis.discovery.examples import Examples
from epibind.analysis.discovery.final_models import (
    FinalModel,
    given_models,
    trained_models,
    without_rivals,
)
from epibind.analysis.discovery.preparation import Prepared, prepare
from epibind.analysis.discovery.refinement import promoted, refined
from epibind.analysis.discovery.result import Discovery, were_moved
from epibind.analysis.discovery.search import Search
from epibind.analysis.discovery.settings import Settings
from epibind.analysis.discovery.sites import Excess
from epibind.analysis.enrichment.context import FoundMotif, motif_context
from epibind.analysis.enrichment.known import ComparedSet, KnownEnrichment, known_enrichment
from epibind.analysis.methylation.binding import MethylationAnalysis
from epibind.genome.alphabet import METHYL
from epibind.genome.regions import Regions
from epibind.genome.signal import Signal
from epibind.genome.source import Genome
from epibind.motifs.comparison import Library, similarity_groups
from epibind.motifs.motif import Motif
from epibind.runtime.progress import announce

_LEAST_SOUGHT = 3
"""Even if one motif is asked for, its rivals are found, so that it is the best and absorbs none."""

_KNOWN_LETTERS = 800_000
"""The library is tested on this much of each set: 4,000 peaks of the usual length."""

_SHORTLIST, _SUGGESTED = 100, 8
"""Among the library's best matrices, this many unlike ones are tried as seeds. One family can fill
forty places."""


@dataclass(frozen=True, eq=False)
class PeakEvidence:
    """The peaks, and all else that the user knows of them."""

    peaks: Regions
    library: Library
    background: Regions | None = None
    genome: Genome | None = None
    """It gives the negatives for peaks that come as sequences."""
    motifs: Sequence[Motif] = ()
    """These are tested in place of a search."""
    factor: str | None = None
    genes: pl.DataFrame | None = None
    accessibility: Signal | None = None


def analyse_peaks(evidence: PeakEvidence, settings: Settings) -> Discovery:
    """Find the motifs, and say all that `discover` says about them."""
    announce("Drawing negatives")
    peaks, library, rng = evidence.peaks, evidence.library, np.random.default_rng(settings.seed)
    data = prepare(peaks, settings, rng, background=evidence.background, genome=evidence.genome)
    search = Search(data, settings)
    known = _known_motifs(search, data, library, has_summits=not were_moved(peaks))
    if evidence.motifs:
        models = given_models(evidence.motifs, search.sets, settings)
    else:
        shortlist = [library.motifs[index] for index in known.order[:_SHORTLIST]]
        leaders = np.unique(similarity_groups(shortlist))[:_SUGGESTED]
        search.suggest([shortlist[index] for index in leaders], len(library.motifs))
        search.run(max(settings.max_motifs, _LEAST_SOUGHT))
        models = trained_models(search, data, settings, library)
    methylation = None
    if peaks.sequences.alphabet == METHYL:
        methylation = MethylationAnalysis(peaks, evidence.background, evidence.accessibility)
    described = _described(models, evidence, data, search, methylation)
    found = [
        FoundMotif(finding.motif, sites.rows)
        for finding, sites in zip(described.findings, described.sites, strict=True)
    ]
    return Discovery(
        findings=described.findings,
        peaks=peaks,
        negatives=data.negatives,
        set_aside=search.set_aside,
        settings=settings,
        context=motif_context(peaks, found, known, factor=evidence.factor, genes=evidence.genes),
        label=evidence.factor,
        given=bool(evidence.motifs),
    )


def discover_motifs(
    peaks: Regions, settings: Settings, library: Library, background: Regions | None = None
) -> Discovery:
    """Find motifs from the letters alone, and quickly. The `library` only names them."""
    data = prepare(peaks, settings, np.random.default_rng(settings.seed), background=background)
    search = Search(data, settings)
    least = 1 if settings.model_kind == "pwm" else _LEAST_SOUGHT  # a PWM cannot hold two motifs
    search.run(max(settings.max_motifs, least))
    models = trained_models(search, data, settings, library)
    described = _described(models, PeakEvidence(peaks, library), data, search, None)
    return Discovery(described.findings, peaks, data.negatives, search.set_aside, settings)


def first_motif_in_each_form(
    peaks: Regions,
    background: Regions | None,
    kinds: Sequence[str],
    seed: int,
    *,
    letters: bool = True,
) -> list[Motif]:
    """Give the first motif, significant or not, as each kind of model.

    All grow from one PWM, so they differ only in what is compared. Each is named by its form,
    such as `lslim_plain`. With `letters`, methylated peaks also give forms over six letters.
    """
    settings = Settings(
        negatives="shuffled", seed=seed, methylation_model="letters" if letters else "levels"
    )
    data = prepare(peaks, settings, np.random.default_rng(seed), background=background)
    search = Search(data, settings)
    whole = search.sets
    search.run(_LEAST_SOUGHT)
    if (pwm := search.candidates[0].pwm if search.candidates else search.best_guess()) is None:
        return []
    sets = data.tested.erased(search.repeat_places)
    if search.candidates:
        sets = without_rivals(sets, search.candidates, rank=0)
    forms = [("plain", sets.changed(Examples.unmethylated), None)]
    sites, motifs = Excess.of(pwm, whole).sites, []
    site_letters = replace(sites, sequences=sets.peaks.sequences).letters()
    for alphabet, examples, share in (
        [*forms, ("methyl", sets, data.methylated_share)] if data.methylated_share else forms
    ):
        for kind in kinds:
            fit = promoted(pwm, sites, replace(settings, model=kind), share)  # type: ignore[arg-type]
            scorer = refined(fit, examples, data.natural).scorer
            motifs.append(motif_of(f"{kind}_{alphabet}", scorer, site_letters, share))
    return motifs


def _known_motifs(
    search: Search, data: Prepared, library: Library, has_summits: bool
) -> KnownEnrichment:
    announce("Testing known motifs")
    has_summits = has_summits and not data.every_peak.room
    peaks, negatives = (
        ComparedSet(part.sequences, part.anchors if has_summits else None) for part in search.sets
    )
    return known_enrichment(
        peaks, negatives, library, shuffled=not data.natural, letters=_KNOWN_LETTERS
    )


def _described(
    models: Iterable[FinalModel],
    evidence: PeakEvidence,
    data: Prepared,
    search: Search,
    methylation: MethylationAnalysis | None,
) -> SiteCaller:
    both = data.every_peak, data.tested.negatives
    caller = SiteCaller(
        peaks=evidence.peaks,
        searched=data.every_peak,
        negatives=data.tested.negatives,
        repeats=None if data.natural else [search.repeat_places(part) for part in both],
        library=evidence.library,
        methylated_share=data.methylated_share,
        methylation=methylation,
    )
    for model in models:
        caller.add(model)
    return caller
