"""From a trained model to a finding: its name, its sites and their methylation."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from epibind.analysis.discovery.examples import Examples
from epibind.analysis.discovery.refinement import Refined
from epibind.analysis.discovery.result import Finding
from epibind.analysis.discovery.search import Candidate
from epibind.analysis.discovery.sites import Sites
from epibind.analysis.discovery.training import Fit
from epibind.analysis.methylation.effect import Matches, MethylationEffect, methylation_effect
from epibind.analysis.methylation.sensitivity import sensitivity_profile
from epibind.genome.alphabet import decode_rows, strand_signs
from epibind.genome.regions import Regions
from epibind.motifs.comparison import Library, Match
from epibind.motifs.motif import Motif, count_letters
from epibind.runtime.jit import Array
from epibind.runtime.progress import announce


def motif_of(id: str, fit: Fit, sites: Sites, methylated_share: float | None) -> Motif:
    frequencies = count_letters(sites.letters(), sites.sequences.alphabet.size) / len(sites)
    return Motif(id, id, fit.scorer.model, frequencies, len(sites), methylated_share)


def named(motif: Motif, matches: list[Match], earlier: Sequence[Finding]) -> Motif:
    name = matches[0].motif.name if matches else motif.consensus
    taken = {finding.motif.name for finding in earlier}
    return replace(motif, name=f"{name}_{len(earlier) + 1}" if name in taken else name)


def site_table(peaks: Regions, motif: Motif, sites: Sites, letters: Array) -> pl.DataFrame:
    start = pl.col("start") + sites.starts
    return peaks.table[sites.rows].select(
        "chrom",
        start=start,
        end=start + motif.width,
        name=pl.lit(motif.label),
        score=motif.scorer().score_sites(letters).round(4),
        strand=strand_signs(sites.reverse),
        site=decode_rows(letters),
        peak="name",
        offset=sites.starts + motif.width // 2 - peaks.anchors[sites.rows],
    )


@dataclass
class Describer:
    """Each site goes to the first motif that claims it."""

    peaks: Regions
    examples: Examples
    unbound: Regions | None
    library: Library
    methylated_share: float | None
    findings: list[Finding] = field(default_factory=list)

    def add(self, candidate: Candidate, refined: Refined) -> None:
        sites = Sites.likeliest(refined.fit, self.examples).at_least(refined.threshold)
        if not len(sites):
            return
        letters, rank = sites.letters(), len(self.findings) + 1
        motif = motif_of(f"motif{rank}", refined.fit, sites, self.methylated_share)
        matches = self.library.matches(motif.frequencies)
        motif = named(motif, matches, self.findings)
        sensitivity = effect = None
        if self.methylated_share is not None:
            announce(f"Measuring the methylation of motif {rank}")
            sensitivity = sensitivity_profile(motif, letters)
            effect = self._effect(candidate, motif)
        table = site_table(self.peaks, motif, sites, letters)
        self.examples = self.examples.erased(sites.core_places())
        self.findings.append(
            Finding(
                motif,
                matches,
                candidate.enrichment,
                refined.curve,
                table,
                letters,
                sensitivity,
                effect,
            )
        )

    def _effect(self, candidate: Candidate, motif: Motif) -> MethylationEffect:
        """At the plain PWM's sites: the final model would pick the states that it prefers."""
        pwm = candidate.pwm
        sites = Sites.likeliest(pwm, self.examples.unmethylated()).at_least(candidate.threshold)
        least = float(np.quantile(pwm.scorer.score_sites(sites.letters()), 0.25))
        bound = Matches(self.peaks, sites.rows, sites.starts, sites.reverse, motif.width)
        unbound = None if self.unbound is None else Matches.scan(self.unbound, pwm.scorer, least)
        return methylation_effect(bound, unbound, motif.core)
