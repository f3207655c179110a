import pytest
from planted_peaks import peaks_with, search

import epibind
from epibind.stats.curves import Curve


def auroc(motif, positives, negatives):
    scores = (epibind.score(motif, part)["score"].to_numpy() for part in (positives, negatives))
    return Curve.of(*scores).auroc


def test_a_variable_spacer_is_learned_as_a_dependency():
    words = ["ATGACTCAT", "ATGACGTCAT"]
    peaks, held_out = peaks_with(0, 1500, words), peaks_with(1, 600, words)
    # Each half of these is right, but they mix the two spacings.
    mixed = peaks_with(2, 600, ["ATGACTTCAT", "ATGACGCAT", "ATGACTCCAT", "ATGACGTAT"])
    found = {model: search(peaks, model=model) for model in ("pwm", "markov", "lslim")}
    areas = {model: auroc(each.motifs[0], held_out, mixed) for model, each in found.items()}
    assert min(areas["markov"], areas["lslim"]) > max(0.95, areas["pwm"] + 0.1)
    assert found["markov"].sites["peak"].n_unique() > 1400


def test_a_weaker_motif_stays_out_of_the_only_model_that_is_asked_for():
    words = ["TTGCGCAAT"] * 4 + ["AGATAAGGC"]
    (motif,) = search(peaks_with(2, 900, words), model="markov", max_motifs=1).motifs
    rival, neither = (peaks_with(3, 200, [word], 30) for word in (words[-1], "A"))
    assert auroc(motif, rival, neither) < 0.65


def test_the_prior_does_not_wipe_out_a_motif_of_few_sites():
    word = "CCGATTAGCTTGAC"
    (motif,) = search(peaks_with(0, 150, [word], 200, share=0.15, spread=10), model="markov").motifs
    assert (
        auroc(motif, peaks_with(1, 200, [word], 200, noise=0.1), peaks_with(2, 200, ["A"], 200))
        > 0.96
    )


@pytest.mark.parametrize(
    ("name", "least"), [("JUND_K562", 0.76), ("REST_GM12878", 0.94), ("GABPA_GM12878", 0.91)]
)
def test_real_models_tell_new_peaks_from_the_genome(name, least, real_data):
    """JUND needs the flanks as negatives, and REST that its half-sites are not hidden from it."""
    train, test, genomic = (
        real_data / f"discovery/{name}.{part}.fa.gz" for part in ("train", "test", "genomic")
    )
    assert auroc(epibind.discover(train, max_motifs=1).motifs[0], test, genomic) > least
