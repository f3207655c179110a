import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import all_windows, probability, random_dna, random_motif

from epibind.genome.sequences import Sequences
from epibind.motifs.models import MODEL_KINDS

kinds, shares, seeds = (
    st.sampled_from(MODEL_KINDS),
    st.sampled_from([None, 0.05]),
    st.integers(0, 999),
)


@given(kinds, st.integers(2, 24), shares, st.integers(1, 3), st.integers(1, 8), seeds)
def test_table_scores_equal_the_formula(kind, width, share, order, distance, seed):
    rng = np.random.default_rng(seed)
    motif = random_motif(rng, kind, width, share, order, distance)
    text = random_dna(rng, rng.integers(0, 90), motif.alphabet.letters * 12 + "N")
    expected = np.full((len(text), 2), -np.inf)
    for start, strand, score, _ in all_windows(motif, text):
        expected[start, "+-".index(strand)] = score
    scores = motif.scorer().score_windows(motif.alphabet.encode(text))
    np.testing.assert_allclose(scores, expected, atol=1e-4)


@given(kinds, st.integers(2, 40), shares, st.sampled_from([0, 0.5, 0.99, 0.9999, 1]), seeds)
def test_matches_are_all_the_windows_that_reach_the_score(kind, width, share, quantile, seed):
    rng = np.random.default_rng(seed)
    motif = random_motif(rng, kind, width, share, order=3, distance=3)
    text = random_dna(rng, 5000, motif.alphabet.letters * 50 + "N")
    sequences = Sequences.from_text([text], motif.alphabet)
    scores = motif.scorer().score_sequences(sequences)
    least = float(np.quantile(scores[np.isfinite(scores)], quantile, method="nearest"))
    np.testing.assert_array_equal(
        motif.scorer().matches(sequences, least), np.nonzero(scores >= least)
    )


def test_only_long_contexts_go_without_tables():
    rng = np.random.default_rng(0)
    tabulated = {
        kind: bool(random_motif(rng, kind, 20, 0.05).scorer().tables) for kind in MODEL_KINDS
    }
    assert tabulated == {"pwm": True, "markov": True, "lslim": True, "slim": False}


@pytest.mark.parametrize("kind", MODEL_KINDS)
@pytest.mark.parametrize("share", [None, 0.05])
def test_models_are_distributions(kind, share):
    motif = random_motif(np.random.default_rng(1), kind, 4, share, distance=2)
    sites = itertools.product(motif.alphabet.letters, repeat=4)
    assert sum(probability(motif.model, site) for site in sites) == pytest.approx(1)


def test_best_sites_across_tiles_and_blocks():
    rng = np.random.default_rng(2)
    motif = random_motif(rng, "lslim", 9)
    texts = [random_dna(rng, 5000), "ACG", "N" * 30, "", random_dna(rng, 9)]
    best = motif.scorer().best_sites(Sequences.from_text(texts * 60))
    for row, text in enumerate(texts):
        start, strand, score, _ = max(
            all_windows(motif, text), key=lambda window: window[2], default=(0, "+", -np.inf, "")
        )
        assert set(best.start[row::5]) == {start}
        assert set(best.reverse[row::5]) == {strand == "-"}
        np.testing.assert_allclose(best.score[row::5], score, atol=1e-4)
