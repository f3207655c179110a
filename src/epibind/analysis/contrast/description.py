"""From a matrix to a finding: its sites in both sets, its name, and its row of the paper's table."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from epibind.analysis.contrast.pair import Pair
from epibind.analysis.contrast.result import ContrastFinding
from epibind.analysis.contrast.search import Found
from epibind.analysis.contrast.settings import ContrastSettings
from epibind.analysis.contrast.testing import Outcome
from epibind.analysis.discovery.description import named, site_table
from epibind.analysis.discovery.sites import Sites
from epibind.analysis.methylation.binding import MethylationAnalysis
from epibind.analysis.methylation.sensitivity import sensitivity_profile
from epibind.genome.alphabet import METHYL, C, M, N
from epibind.genome.regions import Regions
from epibind.genome.sequences import Sequences
from epibind.motifs.comparison import MATCH_SIMILARITY, Library
from epibind.motifs.motif import Motif, plain_frequencies
from epibind.motifs.scanning.overlaps import best_of_each, best_of_overlapping
from epibind.runtime.jit import Array

_LEAST_FREQUENCY = 0.005
"""Without a floor, one letter that a matrix lacks would make the divergence infinite."""

_OVERHANG = 2
"""A matrix that is shifted by this much still holds most of a motif."""


@dataclass
class ContrastDescriber:
    foreground: Regions
    background: Regions | None
    pair: Pair
    settings: ContrastSettings
    library: Library
    findings: list[ContrastFinding] = field(default_factory=list)

    def add(self, found: Found, outcome: Outcome) -> None:
        if self.library.matches(found.matrix, least=-1)[0].reverse:
            found = found.reverse_complement()
        one_site = self.settings.sites == "one"
        sites, others = (_sites(found, part, one_site) for part in self.pair)
        if not len(sites):
            return
        composition, share = found.space.composition, None
        if len(composition) == METHYL.size:
            share = float(composition[M] / composition[[C, M]].sum())
        id = f"motif{len(self.findings) + 1}"
        ranked = self.library.matches(found.matrix, least=-1)
        matches = [match for match in ranked if match.similarity >= MATCH_SIMILARITY]
        motif = Motif.from_counts(id, id, found.matrix * len(sites), share)
        motif, letters = named(motif, matches, self.findings), sites.letters()
        table = site_table(self.foreground, motif, sites, letters)
        if "strand" in self.foreground.table.columns:  # promoters: upstream is negative
            strands = self.foreground.table["strand"].gather(sites.rows)
            table = table.with_columns(pl.col("offset") * np.where(strands == "-", -1, 1))
        ours, theirs = (
            len(part) if one_site else part.composition[:, :N].sum() for part in self.pair
        )
        self.findings.append(
            ContrastFinding(
                motif=motif,
                matches=matches,
                enrichment=outcome.enrichment,
                curve=outcome.curve,
                sites=table,
                site_letters=letters,
                sensitivity=sensitivity_profile(motif, letters) if share else None,
                effect=self._methylation.measure(motif) if share else None,
                identity=self.library.identify(found.matrix),
                found=found,
                outcome=outcome,
                significant=outcome.p_value <= self.settings.p_value,
                foreground_corrected=float(len(sites) * theirs / ours),
                background_sites=len(others),
                nearest=ranked[0],
                divergence=divergence(found.matrix, ranked[0].motif.frequencies),
            )
        )

    @cached_property
    def _methylation(self) -> MethylationAnalysis:
        """Compare with the background's matches, and only without one with the genome's."""
        if self.background is None:
            return MethylationAnalysis(self.foreground)
        return MethylationAnalysis(replace(self.foreground, genome=None), self.background)


def _sites(found: Found, sequences: Sequences, one_site: bool) -> Sites:
    """Keep the best site of each sequence or, for any number of sites, of each run of overlapping ones."""
    width = found.scorer.width
    places, reverse = found.scorer.matches(sequences, found.threshold)
    rows = np.searchsorted(sequences.bounds, places, side="right") - 1
    sites = Sites(sequences, width, rows, places - sequences.starts[rows], reverse, places)
    sites = replace(sites, evidence=found.scorer.score_sites(sites.letters()))
    if one_site:
        return sites.take(best_of_each(rows, sites.evidence))
    return sites.take(best_of_overlapping(places, sites.evidence, width))


def divergence(first: Array, second: Array) -> float:
    """Give the symmetric Kullback-Leibler divergence in nats per column, at the best alignment."""
    plain = (np.maximum(plain_frequencies(each), _LEAST_FREQUENCY) for each in (first, second))
    short, long = sorted(plain, key=len)
    overhang, best = min(_OVERHANG, len(short) - 1), np.inf
    for strand in (short, short[::-1, ::-1]):
        by_columns = ((strand[:, None] - long) * np.log(strand[:, None] / long)).sum(axis=2)
        for offset in range(-overhang, len(long) - len(short) + overhang + 1):
            best = min(best, by_columns.diagonal(offset).mean())
    return float(best)
