import numpy as np
from planted_peaks import peaks_with
from planted_sets import dna, regions

from epibind.analysis.discovery.centrality import gathers
from epibind.analysis.discovery.examples import Examples, TwoSets
from epibind.analysis.discovery.fitting import NEAR_SUMMIT
from epibind.analysis.discovery.significance import EnrichmentTest
from epibind.analysis.discovery.training import Fit


def enrichment_test(peaks, negatives):
    sets = [Examples.from_peaks(regions(texts)) for texts in (peaks, negatives)]
    return EnrichmentTest(TwoSets(*sets, *(np.zeros(len(part), int) for part in sets)))


def pwm_of(word):
    return Fit.of_matrix(np.eye(4)[["ACGT".index(letter) for letter in word]], NEAR_SUMMIT)


def test_z_scores_are_standard_normal_though_composition_differs():
    rng = np.random.default_rng(0)
    test = enrichment_test(dna(rng, 150, 100, gc=0.55), dna(rng, 600, 100, gc=0.5))
    scores = np.array([test.z_score(pwm_of(word)) for word in dna(rng, 200, 7, gc=0.8)])
    assert abs(scores.mean()) < 0.25
    assert 0.8 < scores.std() < 1.2


def test_a_gentle_gradient_of_sites_is_no_gathering_however_many_there_are():
    rng = np.random.default_rng(0)
    peaks = Examples.from_peaks(regions(["A" * 400]))
    anywhere, near = rng.integers(400, size=20_000), rng.normal(200, 60, 1500).astype(int)
    rows = np.zeros(21_500, int)
    assert not gathers(peaks, rows, np.append(anywhere, near))
    assert gathers(peaks, rows[:3000], np.append(anywhere[:1500], near))


def test_sites_at_the_summit_count_though_the_negatives_have_as_many():
    central, anywhere = (peaks_with(0, 200, ["GATTACCG"], 300, spread=at) for at in (10, None))
    assert enrichment_test(central, anywhere).z_score(pwm_of("GATTACCG")) > 6
