"""Two overlapping peak sets, and tables of fold changes."""

import numpy as np
import polars as pl
import pytest
from planted_sets import SITE, dna, flipped, planted

import epibind
from epibind.formats.fold_changes import has_fold_changes, read_fold_changes
from epibind.genome.alphabet import PLAIN
from epibind.genome.source import MemoryGenome

LOST = "CCATATAAGG"
FEW = {"library": "jaspar:MAF::NFE2,SRF,SP1,KLF4", "width": 10, "max_motifs": 1}


@pytest.fixture(scope="module")
def study():
    """600 peaks by rising fold change and GC content. The ends each have a motif."""
    rng = np.random.default_rng(0)
    texts = [dna(rng, 1, 150, gc)[0] for gc in rng.normal(np.linspace(0.42, 0.58, 600), 0.06)]
    texts[:100], texts[500:] = planted(rng, texts[:100], LOST), planted(rng, texts[500:])
    letters = "".join(text + spacer for text, spacer in zip(texts, dna(rng, 600, 850), strict=True))
    starts = np.arange(600) * 1000
    peaks = pl.DataFrame({"chrom": "chr1", "start": starts, "end": starts + 150})
    return MemoryGenome({"chr1": PLAIN.encode(letters)}), peaks


def consensus_is(found, site):
    return found.findings[0].significant and found.motifs[0].consensus in (site, flipped(site))


def test_overlapping_sets_lose_their_shared_peaks_and_go_both_ways(study, tmp_path):
    genome, peaks = study
    found = epibind.contrast(
        peaks[150:], background=peaks[:450], genome=genome, output=tmp_path, **FEW
    )
    assert (len(found.peaks), len(found.background)) == (150, 150)
    assert consensus_is(found, SITE)
    assert consensus_is(found.reverse, LOST)
    assert "SRF" in found.report().headline.partition("the foreground")[2]
    assert "300 shared with the other set" in (tmp_path / "report.html").read_text()
    assert epibind.load_motifs(tmp_path / "reverse_motifs.json")[0].name == "SRF"


def test_a_selection_of_the_peaks_is_compared_with_the_rest(study):
    genome, peaks = study
    found = epibind.contrast(peaks[500:], background=peaks, genome=genome, **FEW)
    assert (len(found.peaks), len(found.background), found.reverse) == (100, 500, None)
    with pytest.raises(epibind.InputError, match="share nearly all"):
        epibind.contrast(peaks[3:], background=peaks[:-3], genome=genome, **FEW)


def test_peaks_alone_are_compared_with_the_genome(study):
    genome, peaks = study
    found = epibind.contrast(peaks[500:], genome=genome, **FEW)
    assert "genomic windows" in found.negatives
    assert consensus_is(found, SITE)


def test_families_are_shown_along_the_fold_change(study, tmp_path):
    genome, peaks = study
    table = peaks.with_columns(log2FoldChange=np.linspace(-3, 3, 600))
    found = epibind.contrast(table, genome=genome, output=tmp_path, **FEW)
    assert consensus_is(found, SITE)
    assert consensus_is(found.reverse, LOST)
    bins = pl.read_csv(tmp_path / "bins.tsv", separator="\t")
    # The GC-rich motifs of SP1 and KLF4 rise with GC content alone.
    assert sorted(bins.filter(pl.col("q_value") <= 0.01)["name", "bin"].rows()) == [
        ("MAF::NFE2", 5),
        ("SRF", 1),
    ]
    assert next(iter(found.report().figures)) == "bins"
    with pytest.raises(epibind.InputError, match="differ in fold change"):
        epibind.contrast(table.with_columns(log2FoldChange=1.0), genome=genome, **FEW)


@pytest.mark.parametrize(
    "text",
    [
        '"","seqnames","start","end","width","strand","Conc","Conc_A","Conc_B","Fold","p.value","FDR"\n'
        '"7","chr1",101,500,400,"*",5.1,6,4,2.5,0.01,0.1\n"2","chr1",901,1300,400,"*",5,4,6,NA,1,1\n',
        "baseMean\tlog2FoldChange\tlfcSE\tstat\tpvalue\tpadj\n"
        "chr1:101-500\t50\t2.5\t0.3\t8\t0.01\t0.1\nchr1:901-1300\t0\tNA\tNA\tNA\tNA\tNA\n",
        "chrom,start,end,logFC\nchr1,100,500,2.5\nchr1,900,1300,\n",
    ],
)
def test_tables_as_programs_write_them(write, text):
    assert has_fold_changes(path := write("table.txt", text))
    assert read_fold_changes(path, None, None)["end", "change"].rows() == [(500, 2.5), (1300, None)]


def test_one_pair_of_conditions_must_be_chosen(write):
    rows = "chrom\tposition\ta\tb\tlog2_fold\tother\nchr1\t150\tA\tB\t1\t7\nchr1\t150\tA\tC\t2\t8\n"
    path = write("differential.tsv", rows)
    assert read_fold_changes(path, None, "A,C")["change"].to_list() == [2]
    assert read_fold_changes(path, "other", "A,B")["change"].to_list() == [7]
    with pytest.raises(epibind.OptionError, match="A,B; A,C"):
        read_fold_changes(path, None, None)
    assert not has_fold_changes(write("peaks.tsv", "chrom\tstart\tend\tFold\nchr1\t1\t9\t12\n"))
