import numpy as np
import polars as pl
import pytest
from planted_peaks import holds, peaks_with, search, with_words
from planted_sets import dna, regions

import epibind
from epibind.analysis.discovery.artefacts import ShufflingBias
from epibind.analysis.discovery.preparation import prepare
from epibind.analysis.discovery.settings import Settings
from epibind.analysis.discovery.significance import Enrichment
from epibind.formats.intervals import read_intervals
from epibind.genome.alu import ALU
from epibind.motifs.models import MODEL_KINDS
from epibind.runtime.parallel import workers


@pytest.mark.parametrize("model", MODEL_KINDS)
def test_each_model_finds_a_planted_word_despite_n_and_unequal_lengths(model):
    rng = np.random.default_rng(0)
    texts = [text[: rng.integers(40, 200)] for text in dna(rng, 300, 200)]
    texts = with_words(rng, texts, ["GATTACCG"], share=0.7)
    (motif,) = search(["NNN" + text for text in texts], model=model).motifs
    assert holds(motif, "GATTACCG")
    assert motif.model.kind == model


@pytest.mark.parametrize("word", ["TGACTCA", "CGGATTAGTCCATGACGTTAGCAT"])
def test_the_width_adapts_and_uninformative_ends_are_cut(word):
    texts = peaks_with(1, 500, [word])
    (motif,) = search(texts).motifs
    assert holds(motif, word)
    assert motif.width == len(word)
    assert search(texts, width=10, max_motifs=1).motifs[0].width == 10


def test_a_core_bridges_a_spacer():
    rng = np.random.default_rng(1)
    words = [f"CGGAT{spacer}ATCCG" for spacer in dna(rng, 200, 7)]
    (motif,) = search(peaks_with(1, 500, words)).motifs
    assert motif.consensus == "CGGATNNNNNNNATCCG"


def test_several_motifs_are_ranked_and_neither_repeated_nor_blended():
    words = ["TTGCGCAAT"] * 3 + ["AGATAAGGC"] * 2
    first, second = search(peaks_with(2, 900, words), model="markov").motifs
    assert holds(first, words[0])
    assert holds(second, words[-1])
    first_word, other = (
        epibind.score(first, peaks_with(3, 100, [word], 30))["score"] for word in words[2:4]
    )
    by_chance = epibind.score(first, dna(np.random.default_rng(4), 100, 30))["score"]
    assert other.mean() < by_chance.mean() + 0.25 * (first_word.mean() - by_chance.mean())


def test_a_motif_at_the_summits_comes_before_a_commoner_one_that_is_not():
    rng = np.random.default_rng(2)
    texts = with_words(rng, dna(rng, 600, 200), ["AGATAAGGC"], share=0.6)
    texts = with_words(rng, texts, ["TTGCGCAAT"], share=0.25, spread=12)
    first, second = search(texts).findings
    assert holds(first.motif, "TTGCGCAAT")
    assert (first.summary()["central"], second.summary()["central"]) == (True, False)


def test_a_seed_at_the_summits_is_preferred_to_a_commoner_word():
    rng = np.random.default_rng(2)
    texts = with_words(rng, dna(rng, 400, 120), ["AGATAAG"], share=0.9)
    texts = with_words(rng, texts, ["TCGCTTA"], share=0.25, spread=6)
    assert holds(search(texts, max_motifs=1).motifs[0], "TCGCTTA")


def test_a_rare_motif_in_long_peaks_is_found_by_its_place():
    texts = peaks_with(0, 400, ["GACTCTA"], 2000, share=0.13, spread=12)
    assert holds(search(texts, max_motifs=1).motifs[0], "GACTCTA")


def test_two_spacings_of_one_dimer_are_one_motif():
    words = ["CGGATCAGTACA"] * 3 + ["CGGATCTTAGTACA"] * 2
    assert len(search(peaks_with(0, 400, words, 60)).motifs) == 1


def test_thirty_sequences_are_enough_for_a_clear_motif():
    (motif,) = search(peaks_with(3, 30, ["CCGATTAGCTTG"])).motifs
    assert holds(motif, "CCGATTAGCTTG")


def test_a_known_motif_is_found_in_fewer_peaks_than_an_unknown_one_needs():
    (ctcf,) = epibind.load_motifs("jaspar:MA0139.2")
    rng = np.random.default_rng(0)
    words = [
        "".join(rng.choice(list("ACGT"), p=row) for row in ctcf.frequencies) for _ in range(99)
    ]
    texts = peaks_with(1, 120, words, 200, share=0.15, spread=15)
    assert search(texts).motifs == []
    assert "CTCF" in epibind.discover(texts).findings[0].identity.members


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_random_sequence_has_no_motif(seed, cell):
    rng = np.random.default_rng(seed)
    starts = rng.integers(0, 1_400_000, 500)
    windows = pl.DataFrame({"chrom": "chr1", "start": starts, "end": starts + 200})
    for found in (
        epibind.discover(dna(rng, 600, 150), seed=seed),
        epibind.discover(windows, genome=cell.genome, seed=seed),
    ):
        assert (found.motifs, found.context.known.groups, len(found.spacing)) == ([], [], 0)


def test_a_background_hides_what_it_shares_whatever_its_length_and_composition():
    rng = np.random.default_rng(4)
    assert search(*(peaks_with(seed, 500, ["TTGCGCAAT"]) for seed in (1, 2))).motifs == []
    assert search(dna(rng, 800, 400), dna(rng, 800, 60)).motifs == []
    assert search(dna(rng, 800, 200, gc=0.56), dna(rng, 800, 200, gc=0.5)).motifs == []


def test_a_short_motif_in_long_sequences_is_no_quirk_of_shuffling():
    rng = np.random.default_rng(0)
    texts = with_words(rng, uneven_dna(rng, 600, 600), ["GATAAG"], share=0.5)
    assert holds(search(texts, max_motifs=1).motifs[0], "GATAAG")


def uneven_dna(rng, count, length):
    """Some short words are commoner than their letter pairs explain, as in real DNA."""
    return ["".join(words) for words in rng.choice(dna(rng, 150, 4), (count, length // 4))]


def test_shuffling_explains_a_fold_only_where_short_words_differ_as_in_real_dna():
    rng = np.random.default_rng(0)
    plain, quirky = (
        ShufflingBias.of(prepare(regions(texts), Settings(), rng).tested)
        for texts in (dna(rng, 300, 200), uneven_dna(rng, 300, 200))
    )
    assert (plain.fold < 1.6, quirky.fold) == (True, 3.5)
    few, many = Enrichment(25, 300, 50, 3000), Enrichment(250, 3000, 250, 30_000)
    assert (plain.explains(few), quirky.explains(few), quirky.explains(many)) == (
        False,
        True,
        False,
    )


def test_simple_repeats_are_named_and_hide_no_motif():
    rng = np.random.default_rng(0)
    texts = dna(rng, 500, 300, gc=0.33)
    for unit in ("A", "TA", "CT", "C"):
        texts = with_words(rng, texts, [(unit * 30)[:size] for size in range(7, 26)], share=0.7)
    found = search(with_words(rng, texts, ["GCCACGTGGC"], share=0.3))
    (motif,) = found.motifs
    assert holds(motif, "GCCACGTGGC")
    assert {"(A)n", "(AT)n", "(AG)n", "(C)n"} <= set(found.set_aside)


def test_a_simple_repeat_at_the_summits_is_the_motif():
    found = search(peaks_with(0, 300, ["GAGAGAGAGAGA"], 200, share=0.6, spread=12), max_motifs=1)
    assert holds(found.motifs[0], "GAGAGAGA")


@pytest.mark.parametrize("spread", [None, 5])
@pytest.mark.parametrize("is_alu", [True, False])
def test_copies_of_a_long_repeat_are_set_aside_and_the_search_goes_on(is_alu, spread):
    rng = np.random.default_rng(0)
    repeat = ALU[20:170] if is_alu else dna(rng, 1, 150)[0]
    texts = peaks_with(1, 200, [repeat], 200, spread=spread, noise=0.15)
    found = search([*texts, *peaks_with(2, 300, ["TTGCGCAAT"], 200, share=0.4)])
    (motif,) = found.motifs
    assert holds(motif, "TTGCGCAAT")
    assert ("Alu" in found.set_aside) == is_alu
    assert is_alu or "part of a longer repeat" in found.set_aside.values()


def test_an_imperfect_simple_repeat_is_no_motif():
    rng = np.random.default_rng(0)
    texts = with_words(rng, dna(rng, 300, 100), ["CAGG" * 5], 0.5, noise=0.4)
    found = search(texts)
    assert found.motifs == []
    assert "a simple repeat" in found.set_aside.values()


def test_faint_columns_beside_the_core_are_kept():
    rng = np.random.default_rng(0)
    words = [rng.choice(list("ACGT"), p=[0.35, 0.22, 0.21, 0.22]) + "CCGATTAG" for _ in range(999)]
    (motif,) = search(peaks_with(0, 4000, words, 60), max_motifs=1).motifs
    assert motif.width == 9


def test_a_misread_clone_is_no_further_motif():
    clone = peaks_with(1, 95, ["CGGATTAGTCCATG"], 20)
    reads = peaks_with(0, 10_000, ["TTGCGCAAT"], 20, share=0.3)
    (motif,) = search([*reads, *clone]).motifs
    assert holds(motif, "TTGCGCAAT")


def test_a_run_too_short_to_be_hidden_is_no_motif_even_against_real_dna():
    rng = np.random.default_rng(0)
    found = search(peaks_with(0, 200, ["AAAAAAAA"], share=0.9), dna(rng, 400, 100))
    assert found.motifs == []


def test_a_repeat_in_a_few_peaks_is_set_aside_and_uses_up_no_motif():
    rng = np.random.default_rng(0)
    texts = with_words(rng, dna(rng, 200, 500), dna(rng, 1, 70), share=0.5, noise=0.1)
    found = search(with_words(rng, texts, ["TTGCGCAAT"], share=0.35), max_motifs=1)
    assert holds(found.motifs[0], "TTGCGCAAT")
    assert "part of a longer repeat" in found.set_aside.values()


def test_threads_do_not_change_the_result():
    texts, stored = peaks_with(7, 1500, ["GATTACCG"], 400), []
    for threads in (1, 2):
        with workers(threads):
            stored.append(search(texts, model="markov", max_motifs=1).motifs[0].to_dict())
    assert stored[0] == stored[1]


@pytest.mark.parametrize(
    ("name", "factor"), [("HepG2.SRF", "SRF"), ("H1-hESC.NANOG", "POU5F1::SOX2")]
)
def test_real_small_sets(name, factor, real_data):
    peaks = read_intervals(real_data / f"hg19/peaks/{name}.conservative.narrowPeak.gz")
    peaks = peaks.filter(pl.col("start") < 31_000_000, chrom="chr20")
    found = epibind.discover(
        peaks, genome=real_data / "hg19/chr20.fa.gz", factor=factor, model="pwm", max_motifs=1
    )
    assert found.context.factor.rank == 1
    # A model that had learned chance matches by heart would put a site in most peaks.
    assert 0.1 < found.findings[0].support.peak_share < 0.5


@pytest.mark.parametrize("name", ["HNF4A_HepG2", "ATF3_K562", "GABPA_GM12878"])
def test_real_unbound_dna_has_no_motif_against_its_shuffles(name, real_data):
    assert epibind.discover(real_data / f"discovery/{name}.genomic.fa.gz").motifs == []
