import numpy as np
import pytest
from reference import all_windows, random_dna

from epibind.analysis.discovery.examples import Examples, PositionPrior
from epibind.analysis.discovery.objective import SLOPE, Objective, find_candidates
from epibind.analysis.discovery.parameters import Family
from epibind.genome.alphabet import METHYL, PLAIN
from epibind.genome.sequences import Sequences
from epibind.motifs.models import MODEL_KINDS, UNIFORM, split_background
from epibind.motifs.motif import Motif
from epibind.motifs.scoring import Scorer


def problem(kind, share, scale=0.5):
    rng = np.random.default_rng(3)
    alphabet = METHYL if share else PLAIN
    texts = [random_dna(rng, rng.integers(8, 30), alphabet.letters * 9 + "N") for _ in range(25)]
    bound = rng.random(25)
    examples = Examples(Sequences.from_text(texts, alphabet), np.full(25, 6), bound, 1 - bound)
    family = Family(kind, 7, split_background(UNIFORM, share), order=2, distance=3)
    return texts, examples, family, rng.normal(0, scale, len(family.precisions) + 2)


@pytest.mark.parametrize("kind", MODEL_KINDS)
@pytest.mark.parametrize("share", [None, 0.2])
def test_gradient_agrees_with_finite_differences(kind, share):
    _, examples, family, vector = problem(kind, share)
    scorer = Scorer(family.model(vector[:-2]), family.background)
    objective = Objective(family, find_candidates([examples], scorer, PositionPrior(5, 0.3)))
    steps = 1e-5 * np.eye(len(vector))
    numeric = [(objective(vector + step)[0] - objective(vector - step)[0]) / 2e-5 for step in steps]
    np.testing.assert_allclose(objective(vector)[1], numeric, atol=1e-6)


def test_loss_is_the_zoops_posterior():
    texts, examples, family, vector = problem("lslim", None, scale=0.1)
    motif = Motif("", "", family.model(vector[:-2]), np.zeros((7, 4)))
    intercept, site_rate = vector[-2:]
    expected = family.precisions @ vector[:-2] ** 2 / 2
    for text, bound in zip(texts, examples.bound, strict=True):
        odds = sum(2**score for _, _, score, _ in all_windows(motif, text)) / (2 * (len(text) - 6))
        chance = 1 / (1 + np.exp(-intercept) * (1 + np.exp(site_rate) * odds) ** -SLOPE)
        expected -= bound * np.log(chance) + (1 - bound) * np.log(1 - chance)
    candidates = find_candidates([examples], motif.scorer(), PositionPrior(flat=1), keep=100)
    assert Objective(family, candidates)(vector)[0] == pytest.approx(expected)


@pytest.mark.parametrize("kind", MODEL_KINDS)
def test_without_methylation_effects_a_methylated_letter_scores_as_its_plain_one(kind):
    _, _, family, vector = problem(kind, 0.05)
    plain = {
        name: part for name, part in family.unpack(vector[:-2]).items() if "methyl" not in name
    }
    scorer = Scorer(family.model(family.pack(plain)), family.background)
    scores = scorer.score_sites(np.array([METHYL.encode(site) for site in ("ACGTCGA", "AMHTMHA")]))
    assert scores[0] == pytest.approx(scores[1])
