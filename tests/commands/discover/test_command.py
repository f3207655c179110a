import json

import numpy as np
import polars as pl
import pytest
from planted_peaks import holds, peaks_with, with_words
from planted_sets import dna

import epibind
from epibind.commands.discover.text import conclusion
from epibind.commands.shared.known_text import context_sentences
from epibind.runtime.errors import OptionError

AP1 = "ATGACTCAT"
QUICK = {"max_motifs": 1, "library": "jaspar:CREB1,FOSL2"}


def words_of(found):
    return " ".join(conclusion(found).lines())


@pytest.mark.parametrize(
    ("negatives", "named"), [("gc", "GC-matched"), ("uniform", "random"), ("shuffled", "shuffles")]
)
def test_each_kind_of_negatives(negatives, named, cell):
    peaks = cell.peaks.head(200)
    found = epibind.discover(peaks, genome=cell.genome, negatives=negatives, **QUICK)
    assert holds(found.motifs[0], "TGACGTCA")
    assert named in found.negatives


def test_sequences_may_draw_their_negatives_from_a_genome(cell):
    texts = peaks_with(0, 100, [AP1])
    assert "genomic windows" in epibind.discover(texts, genome=cell.genome, **QUICK).negatives
    with pytest.raises(OptionError, match="from a --genome"):
        epibind.discover(texts, negatives="gc")


def test_the_page_names_the_family_and_shows_one_share(tmp_path):
    texts = peaks_with(0, 300, ["TGTTTACTTAG"], 200, share=0.5, spread=12, noise=0.08)
    found = epibind.discover(texts, factor="FOXA1", output=tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    (motif,), page = summary["motifs"], (tmp_path / "report.html").read_text()
    assert (motif["family"], summary["factor"]["motif"]) == ("FOX", "found")
    assert "FOXA1: the main motif is that of" in page
    assert f"{motif['peak_share']:.0%} of the 300 peaks" in page
    assert motif["sites"] == len((tmp_path / "sites.bed").read_text().splitlines())
    assert "gathers at the summits" in words_of(found)
    assert "motif1_dependencies" not in found.report().figures
    assert "FOX" in found.known_motifs["family"][0]


def test_a_dependency_is_drawn_where_there_is_one():
    found = epibind.discover(peaks_with(0, 400, ["GATTAACCGTAC", "GATTAGGCGTAC"]), max_motifs=1)
    assert "motif1_dependencies" in found.report().figures


@pytest.mark.parametrize(("factor", "count"), [("MA0139.2", 60), ("CEBPB", 150), ("MAX", 600)])
def test_no_dependency_is_drawn_for_sites_of_independent_letters(factor, count):
    matrix, rng = epibind.load_motifs(f"jaspar:{factor}")[0].frequencies, np.random.default_rng(0)
    words = ["".join(rng.choice(list("ACGT"), p=row) for row in matrix) for _ in range(count)]
    texts = [with_words(rng, dna(rng, 1, 80), [word], spread=8)[0] for word in words]
    assert "motif1_dependencies" not in epibind.discover(texts, **QUICK).report().figures


def test_only_a_spacing_of_a_discovered_motif_leads():
    rng = np.random.default_rng(0)
    pairs = [f"AGATAAGG{spacer}{AP1}" for spacer in dna(rng, 40, 30)]
    texts = [
        *peaks_with(1, 60, pairs),
        *peaks_with(2, 200, [AP1]),
        *peaks_with(3, 200, ["AGATAAGG"]),
    ]
    found = epibind.discover(texts, model="pwm", library="jaspar:GATA2,FOSL2")
    assert "prefer a gap" in words_of(found)
    assert "prefer a gap" not in " ".join(context_sentences(found.context, discovered=[]))


def test_summits_that_were_moved_onto_the_motif_are_no_evidence(cell):
    moved = cell.peaks.head(200).with_columns(name=pl.format("peak{}_on_motif", pl.int_range(200)))
    found = epibind.discover(moved, genome=cell.genome, **QUICK)
    assert found.summary()["motifs"][0]["central"] is None
    assert found.known_motifs["centrality"].count() == 0
    assert "gathers" not in words_of(found)
    assert "no evidence" in words_of(found)


def test_given_motifs_are_tested_and_not_sought(tmp_path):
    texts = peaks_with(0, 200, [AP1])
    present = epibind.discover(texts, motifs="jaspar:FOSL2")
    absent = epibind.discover(texts, motifs="jaspar:REST", output=tmp_path)
    assert len(present.sites) > 180
    assert conclusion(present).headline == "The motif of FOSL2 is enriched"
    assert conclusion(absent).headline == "The motif of REST is not shown to be enriched"
    assert absent.sites.is_empty()


def test_fastq_reads_of_14_letters(write, run, tmp_path):
    reads = peaks_with(0, 1000, [AP1], 14, share=0.4)
    path = write(
        "reads.fastq", "".join(f"@r{i}\n{read}\n+\n{'I' * 14}\n" for i, read in enumerate(reads))
    )
    status, _, errors = run("discover", path, "--left-flank", "ACGTTG", "-o", tmp_path / "out")
    assert (status, "TGA" in errors, "1,000 reads" in errors) == (0, True, True)
    status, _, errors = run("discover", path, "--left-flank", "ACXT", "-o", tmp_path / "bad")
    assert (status != 0, "--left-flank takes the letters ACGT" in errors) == (True, True)


def test_options_of_the_model_reach_it():
    texts = ["MH" + text for text in peaks_with(0, 100, ["TGACGTCATT"])]

    def model(**options):
        return epibind.discover(texts, alphabet="methyl", **QUICK | options).motifs[0].model

    assert model(order=1).terms.shape[1:] == (1, 4, 4)
    assert model(model="lslim", distance=2, methylation_model="letters").terms.shape[1:] == (
        2,
        6,
        6,
    )
    assert epibind.discover(texts, alphabet="methyl", p_value=1e-200).motifs == []


def test_an_option_of_another_model_selects_it_or_is_said_to_be_idle():
    texts = peaks_with(0, 60, ["TGACGTCATT"], 60)
    alone = epibind.discover(texts, distance=2, library="jaspar:CREB1")
    assert (alone.motifs[0].model.kind, alone.motifs[0].model.terms.shape[1]) == ("lslim", 2)
    assert not alone.record.remarks
    idle = epibind.discover(texts, model="pwm", order=2, library="jaspar:CREB1")
    assert "--order applies only to --model markov" in idle.record.remarks[0]


def test_length_and_genes_reach_the_peaks(cell, write):
    summit = cell.peaks["summit"][0]
    gtf = write(
        "g.gtf", f'chr1\tx\tgene\t{summit}\t{summit + 900}\t.\t+\t.\tgene_id "g"; gene_name "G";\n'
    )
    found = epibind.discover(cell.peaks.head(100), genome=cell.genome, length=60, gtf=gtf, **QUICK)
    assert set(found.peaks.sequences.lengths) == {60}
    assert found.nearest_genes.select("gene", "class").row(0) == ("G", "promoter")


def test_accessibility_needs_a_methylome():
    with pytest.raises(OptionError, match="--genome and --methylation"):
        epibind.discover(dna(np.random.default_rng(0), 20, 100), accessibility="atac.bw")


def test_real_ctcf_with_its_methylome(real_data):
    hg19 = real_data / "hg19"
    found = epibind.discover(
        hg19 / "peaks" / "IMR-90.CTCF.conservative.narrowPeak.gz",
        genome=hg19 / "chr22_partial.fa.gz",
        methylation=hg19 / "IMR90_WGBS_chr22_part.cov.gz",
    )
    assert found.motifs[0].name == "CTCF"
    assert len(found.peaks) + sum(found.peaks.skipped.values()) == 2123
