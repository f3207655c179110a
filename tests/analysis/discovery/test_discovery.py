import numpy as np
import polars as pl
import pytest
from reference import fasta, random_dna, reverse_complement

import epibind
from epibind.motifs.dependencies import partition_sites
from epibind.motifs.models import MODEL_KINDS
from epibind.stats.curves import Curve


def planted(rng, count, words, length=100, share=1.0):
    """Sequences with one of `words` anywhere, on either strand."""
    texts = []
    for _ in range(count):
        text, word = (
            random_dna(rng, length if isinstance(length, int) else rng.integers(*length)),
            rng.choice(words),
        )
        if rng.random() < share:
            at = rng.integers(len(text) - len(word) + 1)
            word = word if rng.random() < 0.5 else reverse_complement(word)
            text = text[:at] + word + text[at + len(word) :]
        texts.append(text)
    return texts


@pytest.fixture
def as_fasta(write):
    return lambda texts, name="s.fa": write(name, fasta(("s", text) for text in texts))


def holds(motif, word):
    return word in motif.consensus or reverse_complement(word) in motif.consensus


@pytest.mark.parametrize("model", MODEL_KINDS)
def test_each_model_finds_a_planted_word_despite_n_and_unequal_lengths(model, as_fasta):
    texts = planted(np.random.default_rng(0), 400, ["GATTACCG"], (40, 300), share=0.7)
    (motif,) = epibind.discover(
        as_fasta([*("NNN" + text for text in texts), "N" * 80, "AC"]), model=model
    ).motifs
    assert holds(motif, "GATTACCG")
    assert motif.model.kind == model


@pytest.mark.parametrize("word", ["TGACTCA", "CGGATTAGTCCATGACGTTAGCAT"])
def test_the_width_adapts(word, as_fasta):
    path = as_fasta(planted(np.random.default_rng(1), 500, [word]))
    (motif,) = epibind.discover(path).motifs
    assert holds(motif, word)
    assert motif.width <= len(word) + 6
    assert epibind.discover(path, width=10, max_motifs=1).motifs[0].width == 10


def test_several_motifs_are_ranked_and_not_repeated(as_fasta):
    words = ["TTGCGCAAT"] * 2 + ["AGATAAGGC"]
    first, second = epibind.discover(as_fasta(planted(np.random.default_rng(2), 900, words))).motifs
    assert holds(first, words[0])
    assert holds(second, words[2])


def test_thirty_sequences_are_enough_for_a_clear_motif(as_fasta):
    (motif,) = epibind.discover(
        as_fasta(planted(np.random.default_rng(3), 30, ["CCGATTAGCTTG"]))
    ).motifs
    assert holds(motif, "CCGATTAGCTTG")


@pytest.mark.parametrize("seed", range(4))
def test_random_sequence_has_no_motif(seed, as_fasta, cell):
    rng = np.random.default_rng(seed)
    assert (
        epibind.discover(as_fasta(random_dna(rng, 150) for _ in range(600)), seed=seed).motifs == []
    )
    starts = rng.integers(0, 1_400_000, 500)
    windows = pl.DataFrame({"chrom": "chr1", "start": starts, "end": starts + 200})
    assert epibind.discover(windows, genome=cell.genome, seed=seed).motifs == []


def test_a_background_file_hides_what_it_shares_whatever_its_length(as_fasta):
    rng = np.random.default_rng(4)
    shared = as_fasta(planted(rng, 500, ["TTGCGCAAT"]))
    background = as_fasta(planted(rng, 500, ["TTGCGCAAT"]), "background.fa")
    assert epibind.discover(shared, background=background).motifs == []
    long, short = (
        as_fasta([random_dna(rng, size) for _ in range(800)], f"{size}.fa") for size in (400, 60)
    )
    assert epibind.discover(long, background=short).motifs == []


def test_a_variable_spacer_is_learned_as_a_dependency(as_fasta):
    rng = np.random.default_rng(5)
    words = ["ATGACTCAT", "ATGACGTCAT"]
    peaks = as_fasta(planted(rng, 1500, words))
    held_out = as_fasta(planted(rng, 600, words), "held_out.fa")
    # Each half of these is right, but they mix the two spacings.
    mixed = as_fasta(
        planted(rng, 600, ["ATGACTTCAT", "ATGACGCAT", "ATGACTCCAT", "ATGACGTAT"]), "mixed.fa"
    )
    areas = {}
    for model in ("pwm", "lslim"):
        found = epibind.discover(peaks, model=model, max_motifs=1)
        scores = (
            epibind.score(found.motifs, path)["score"].to_numpy() for path in (held_out, mixed)
        )
        areas[model] = Curve.of(*scores).auroc
    assert areas["lslim"] > max(0.95, areas["pwm"] + 0.1)
    finding = found.findings[0]
    assert len(finding.sites) > 1400
    blocks = partition_sites(finding.site_letters, 4)
    longer = finding.sites["site"].str.contains("TGACGTCA").to_numpy()
    assert sum(max(longer[rows].sum(), (~longer[rows]).sum()) for rows in blocks) > 0.95 * len(
        longer
    )


@pytest.mark.parametrize("negatives", ["gc", "uniform", "shuffled"])
def test_each_kind_of_negatives(negatives, cell):
    found = epibind.discover(cell.peaks, genome=cell.genome, negatives=negatives, max_motifs=1)
    assert holds(found.motifs[0], "TGACGTCA")
    assert {"gc": "GC-matched", "uniform": "random", "shuffled": "shuffles"}[
        negatives
    ] in found.negatives


def test_threads_do_not_change_the_result(as_fasta):
    path = as_fasta(planted(np.random.default_rng(7), 1500, ["GATTACCG"], 400))
    one, two = (epibind.discover(path, threads=threads, max_motifs=1) for threads in (1, 2))
    assert one.motifs[0].to_dict() == two.motifs[0].to_dict()


def test_real_ctcf_with_its_methylome(real_data):
    hg19 = real_data / "hg19"
    found = epibind.discover(
        hg19 / "peaks" / "IMR-90.CTCF.conservative.narrowPeak.gz",
        genome=hg19 / "chr22_partial.fa.gz",
        methylation=hg19 / "IMR90_WGBS_chr22_part.cov.gz",
    )
    assert found.motifs[0].name == "CTCF"
    assert len(found.peaks) + sum(found.peaks.skipped.values()) == 2123


def test_real_random_windows_have_no_motif(real_data):
    starts = np.random.default_rng(0).integers(0, 62_000_000, 2000)
    windows = pl.DataFrame({"chrom": "chr20", "start": starts, "end": starts + 200})
    assert epibind.discover(windows, genome=real_data / "hg19" / "chr20.fa.gz").motifs == []
    assert epibind.discover(real_data / "discovery" / "MAX_K562.genomic.fa.gz").motifs == []
