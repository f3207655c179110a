import numpy as np
import pytest
from planted_peaks import peaks_with, search
from planted_sets import dna
from scipy.stats import chi2_contingency

from epibind.analysis.discovery.threshold import SITE_FDR, SiteThreshold, clearest_excess
from epibind.genome.alu import ALU


def test_the_clearest_excess_is_that_of_the_largest_g_statistic():
    rng = np.random.default_rng(0)
    peaks, negatives = np.append(rng.normal(size=60), rng.normal(3, size=15)), rng.normal(size=200)

    def z_score(least):
        table = [[np.sum(part >= least), np.sum(part < least)] for part in (peaks, negatives)]
        return np.sqrt(chi2_contingency(table, correction=False, lambda_="log-likelihood")[0])

    best = max(peaks[peaks > np.median(negatives)], key=z_score)
    assert clearest_excess(peaks, negatives) == pytest.approx((best, z_score(best)))


def test_hidden_negatives_do_not_make_every_peak_a_site():
    rng = np.random.default_rng(0)
    negatives = np.append(rng.normal(size=900), np.full(100, -np.inf))
    assert clearest_excess(np.append(rng.normal(size=970), np.full(30, 4.0)), negatives)[0] > 2


@pytest.mark.parametrize("share", [0.1, 0.5, 0.95])
def test_the_false_discovery_rate_holds_and_most_real_sites_are_kept(share):
    rng = np.random.default_rng(1)
    is_real = rng.random(5000) < share
    peaks = rng.normal(3.5 * is_real)
    called = peaks >= SiteThreshold.of(peaks, rng.normal(size=5000)).score
    assert np.mean(~is_real[called]) <= SITE_FDR
    assert np.mean(called[is_real]) > 0.8


def test_a_motif_that_is_common_by_chance_keeps_its_sites():
    rng = np.random.default_rng(2)
    peaks, negatives = (np.where(rng.random(2000) < share, 10.0, 0.0) for share in (0.6, 0.3))
    assert SiteThreshold.of(peaks, negatives) == pytest.approx((10, 0.3), abs=0.03)


def test_a_handful_of_top_scores_do_not_decide_the_threshold():
    peaks = np.repeat([0.0, 10.0, 15.0], [800, 1170, 30])
    assert SiteThreshold.of(peaks, np.repeat([0.0, 10.0], [1400, 600])).score == 10


def test_one_threshold_gives_the_counts_the_logo_and_the_sites():
    rng = np.random.default_rng(3)
    bound = peaks_with(0, 150, ["CCATATAAGG"], 200, spread=15, noise=0.12)
    found = search([*bound, *dna(rng, 1350, 200)], max_motifs=1)
    (finding,), summary = found.findings, found.summary()["motifs"][0]
    real = (found.sites["peak"].str.extract(r"(\d+)").cast(int) < 150).sum()
    assert real > 90
    assert 1 - real / len(found.sites) <= summary["site_fdr"] + 0.05
    assert summary["sites"] == finding.motif.site_count == round(1500 * summary["peak_share"])
    held_out = summary["held_out"]
    assert held_out["peaks_with_site"] / held_out["peaks"] == pytest.approx(
        summary["peak_share"], abs=0.04
    )


def test_a_site_within_alu_is_listed():
    word, rng = "CCGATTAGCTTG", np.random.default_rng(5)
    within = [f"{side}{ALU[:45]}{word}{ALU[57:100]}{side[::-1]}" for side in dna(rng, 30, 50)]
    found = search([*within, *peaks_with(0, 200, [word], 200, spread=10)], max_motifs=1)
    assert "Alu" in found.set_aside
    assert len(found.sites) == 230


def test_a_shorter_background_is_counted_as_if_it_were_as_long():
    rng = np.random.default_rng(4)
    texts = peaks_with(0, 500, ["GATAAG"], 400, share=0.7, spread=10)
    (finding,) = search(texts, dna(rng, 3000, 100), max_motifs=1).findings
    assert finding.support.negative_share == pytest.approx(1 - (1 - 2 / 4**6) ** 400, abs=0.05)
