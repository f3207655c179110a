"""Turn the search's PWMs, or the user's motifs, into the models that are reported."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from epibind.analysis.discovery.centrality import is_central
from epibind.analysis.discovery.examples import Examples, TwoSets
from epibind.analysis.discovery.fitting import NEAR_SUMMIT
from epibind.analysis.discovery.preparation import Prepared
from epibind.analysis.discovery.refinement import promoted, refined
from epibind.analysis.discovery.search import Candidate, Search
from epibind.analysis.discovery.settings import Settings
from epibind.analysis.discovery.significance import EnrichmentTest, p_value_of
from epibind.analysis.discovery.training import Fit
from epibind.genome.alphabet import PLAIN
from epibind.motifs.comparison import Library
from epibind.motifs.motif import Motif
from epibind.motifs.scoring import Scorer
from epibind.runtime.jit import Array
from epibind.runtime.progress import announce
from epibind.stats.curves import Curve


class FinalModel(NamedTuple):
    scorer: Scorer
    matrix: Scorer
    """The plain PWM that calls the sites. The model has enough parameters to learn chance matches
    in its own peaks by heart, and would call those too."""
    p_value: float
    central: bool
    curve: Curve
    """Of held-out sequences, by the model as it stood before it saw them."""
    held_out: tuple[Array, Array]
    """Likewise the matrix's best scores, in peaks and in negatives."""
    given: Motif | None = None
    enriched: bool = True
    """Only a given motif can fail the test. Any excess of its matches is then chance."""


def trained_models(
    search: Search, data: Prepared, settings: Settings, library: Library
) -> Iterator[FinalModel]:
    reported = search.candidates[: settings.max_motifs]
    for rank, candidate in enumerate(reported):
        announce("Training the models", rank / len(reported))
        sets = data.trained
        # Only a position prior, or real negatives, would keep the model off the repeats.
        if not (candidate.central or data.trained_natural):
            sets = sets.erased(search.repeat_places)
        sets = without_rivals(sets, search.candidates, rank)
        candidate = _facing_its_match(candidate, library)
        held_out = [candidate.unseen_fold]
        fit = promoted(candidate.pwm, candidate.sites, settings, data.methylated_share)
        fit = refined(fit, sets.without(held_out), data.trained_natural)
        unseen = data.trained.only(held_out)
        yield FinalModel(
            scorer=refined(fit, sets, data.trained_natural, rounds=1).scorer,
            matrix=candidate.matrix.scorer,
            p_value=candidate.p_value,
            central=candidate.central,
            curve=Curve.of(*_best_scores(fit.scorer, unseen)),
            held_out=_best_scores(candidate.pwm.scorer, data.tested.only(held_out)),
        )


def without_rivals(sets: TwoSets, candidates: list[Candidate], rank: int) -> TwoSets:
    """Hide other motifs' matches, or a model with dependencies would learn those motifs too."""
    candidate = candidates[rank]
    rivals = [*candidates[:rank], *filter(candidate.vies_with, candidates[rank + 1 :])]

    def hidden_in(part: Examples) -> Examples:
        hidden = np.concatenate([rival.eraser.places(part) for rival in rivals])
        return part.erased(hidden[~np.isin(hidden, candidate.eraser.places(part))])

    return sets.changed(hidden_in) if rivals else sets


def _facing_its_match(candidate: Candidate, library: Library) -> Candidate:
    """Turn to the strand that the best known match is written on."""
    matches = library.matches(candidate.sites.outline.frequencies)
    if not (matches and matches[0].reverse):
        return candidate
    return replace(
        candidate,
        pwm=candidate.pwm.reverse_complement(),
        matrix=candidate.matrix.reverse_complement(),
        sites=replace(candidate.sites, reverse=~candidate.sites.reverse),
    )


def given_models(
    motifs: Sequence[Motif], sets: TwoSets, settings: Settings
) -> Iterator[FinalModel]:
    """Test the user's motifs as they are. Their sites are found without regard to methylation."""
    test = EnrichmentTest(sets)
    for motif in motifs:
        pwm, scorer = Fit.of_matrix(motif.frequencies, NEAR_SUMMIT), motif.scorer().without_cpg_bits
        if len(scorer.background) != PLAIN.size:
            scorer = pwm.scorer
        scores, p_value = _best_scores(scorer, sets), p_value_of(test.z_score(pwm), len(motifs))
        yield FinalModel(
            scorer=scorer,
            matrix=scorer,
            p_value=p_value,
            central=is_central(scorer, sets.peaks),
            curve=Curve.of(*scores),
            held_out=scores,
            given=motif,
            enriched=p_value <= settings.p_value,
        )


def _best_scores(scorer: Scorer, sets: TwoSets) -> tuple[Array, Array]:
    peaks, negatives = (scorer.best_sites(part.sequences).score for part in sets)
    return peaks, negatives
