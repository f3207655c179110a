"""From a final model to a finding: its sites, its logo and its name."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from epibind.analysis.discovery.examples import Examples
from epibind.analysis.discovery.final_models import FinalModel
from epibind.analysis.discovery.result import Centrality, Finding, Support, were_moved
from epibind.analysis.discovery.significance import Enrichment
from epibind.analysis.discovery.sites import Sites
from epibind.analysis.discovery.threshold import SiteThreshold
from epibind.analysis.methylation.binding import MethylationAnalysis
from epibind.genome.alphabet import UNMETHYLATED, N, decode_rows, strand_signs
from epibind.genome.regions import Regions
from epibind.motifs.comparison import Library, Match
from epibind.motifs.motif import Motif, count_letters
from epibind.motifs.scoring import Scorer
from epibind.runtime.jit import Array
from epibind.runtime.progress import announce


def motif_of(id: str, scorer: Scorer, letters: Array, methylated_share: float | None) -> Motif:
    """Make a motif whose logo shows the given sites. What overhangs a read is not counted."""
    if methylated_share is None:
        letters = UNMETHYLATED[letters]
    counts = count_letters(letters, len(scorer.background))
    counts[counts.sum(axis=1) == 0] = scorer.background
    return Motif(
        id=id,
        name=id,
        model=scorer.model,
        frequencies=counts / counts.sum(axis=1, keepdims=True),
        site_count=len(letters),
        methylated_share=methylated_share,
        learned=True,
    )


def named(motif: Motif, matches: list[Match], earlier: Sequence[Finding]) -> Motif:
    name = matches[0].motif.name if matches else motif.consensus
    taken = {finding.motif.name for finding in earlier}
    return replace(motif, name=f"{name}_{len(earlier) + 1}" if name in taken else name)


def site_table(
    peaks: Regions, motif: Motif, sites: Sites, letters: Array, scores: Array | None = None
) -> pl.DataFrame:
    """List the sites. One that overhangs its sequence is cut short there."""
    start = pl.col("start") + sites.starts
    if scores is None:
        scores = _scores(motif, sites)
    return peaks.table[sites.rows].select(
        "chrom",
        start=pl.max_horizontal(start, "start"),
        end=pl.min_horizontal(start + motif.width, "end"),
        name=pl.lit(motif.label),
        score=scores.round(4),
        strand=strand_signs(sites.reverse),
        site=decode_rows(letters),
        peak="name",
        offset=sites.starts + motif.width // 2 - peaks.anchors[sites.rows],
    )


def _searchable_length(examples: Examples) -> float:
    return float(examples.sequences.composition[:, :N].sum(axis=1).mean()) + 1


def _scores(motif: Motif, sites: Sites) -> Array:
    return motif.scorer().score_at(sites.sequences, sites.rows, sites.starts, sites.reverse)


@dataclass
class SiteCaller:
    """It calls sites in all the peaks. Each site goes to the first motif that claims it."""

    peaks: Regions
    searched: Examples
    """The same peaks as the search saw them, with room to overhang."""
    negatives: Examples
    repeats: list[Array] | None
    """Their places in both, if the negatives are shuffles and so lack the peaks' repeats."""
    library: Library
    methylated_share: float | None
    methylation: MethylationAnalysis | None
    findings: list[Finding] = field(default_factory=list)
    sites: list[Sites] = field(default_factory=list)
    """Those of each finding, in `peaks`."""

    def add(self, model: FinalModel) -> None:
        both = [self.searched, self.negatives]
        if self.repeats is not None and not model.central:
            both = [part.erased(places) for part, places in zip(both, self.repeats, strict=True)]
        best, by_chance = (Sites.best_scoring(model.matrix, part) for part in both)
        length_ratio = _searchable_length(both[0]) / _searchable_length(both[1])
        threshold = SiteThreshold.of(best.evidence, by_chance.evidence, length_ratio)
        if not model.enriched:
            threshold = SiteThreshold(np.inf, 0.0)
        called = best.at_least(threshold.score)
        if not len(called) and not model.given:
            return
        sites = replace(
            called, sequences=self.peaks.sequences, starts=called.starts - called.room, room=0
        )
        id, letters = f"motif{len(self.findings) + 1}", sites.letters()
        if model.given:
            motif = replace(model.given, id=id, name=model.given.name or model.given.id)
        else:
            motif = motif_of(id, model.scorer, letters, self.methylated_share)
            self._claim(called, by_chance.at_least(threshold.score))
        matches = self.library.matches(motif.frequencies)
        if not model.given:
            motif = named(motif, matches, self.findings)
        support = Support(
            p_value=model.p_value,
            threshold=threshold.score,
            peak_share=len(sites) / len(self.peaks),
            negative_share=threshold.negative_share,
            centrality=self._centrality(model),
        )
        scores, effect = model.scorer.score_sites(called.letters()), None
        if self.methylation is not None:
            announce(f"Measuring the methylation of motif {len(self.findings) + 1}")
            effect = self.methylation.measure(motif)
            motif = effect.motif
            inside = (letters != N).all(axis=1)
            scores[inside] = _scores(motif, sites.take(inside))
        finding = Finding(
            motif=motif,
            matches=matches,
            enrichment=_held_out_counts(model, np.mean(by_chance.evidence >= threshold.score)),
            curve=model.curve,
            sites=site_table(self.peaks, motif, sites, letters, scores),
            site_letters=letters,
            sensitivity=effect.sensitivity if effect else None,
            effect=effect,
            identity=self.library.identify(motif.frequencies),
            support=support,
        )
        self.findings.append(finding)
        self.sites.append(sites)

    def _claim(self, sites: Sites, by_chance: Sites) -> None:
        core = sites.outline.core
        self.searched = self.searched.erased(sites.places(core))
        self.negatives = self.negatives.erased(by_chance.places(core))

    def _centrality(self, model: FinalModel) -> Centrality:
        if self.searched.room:
            return Centrality.READS
        if were_moved(self.peaks):
            return Centrality.SNAPPED
        return Centrality.CENTRAL if model.central else Centrality.SCATTERED


def _held_out_counts(model: FinalModel, negative_share: float) -> Enrichment:
    """Count at the site threshold, as carried over by the share of negatives that reach it."""
    peaks, negatives = model.held_out
    false_hits = round(negative_share * len(negatives))
    floor = np.append(np.sort(negatives)[::-1], -np.inf)[false_hits]
    hits, false_hits = (int(np.sum(scores > floor)) for scores in (peaks, negatives))
    return Enrichment(hits, len(peaks), false_hits, len(negatives))
