import numpy as np
import polars as pl
import pytest
from planted_sets import dna, planted, regions
from scipy.stats import fisher_exact

import epibind
from epibind.analysis.enrichment.annotation import annotate_peaks
from epibind.analysis.enrichment.factor import check_factor
from epibind.analysis.enrichment.known import ComparedSet, known_enrichment
from epibind.analysis.enrichment.library_scan import SITE_P_VALUES, LibraryScan
from epibind.analysis.enrichment.strata import Stratified
from epibind.commands.shared.known_library import load_library
from epibind.genome.regions import Regions
from epibind.genome.sequences import Sequences
from epibind.motifs.models import UNIFORM

FOX, AP1 = "AAGTAAACAA", "ATGACTCAT"


@pytest.fixture(scope="module")
def library():
    return load_library(None)


def compare(ours, theirs, library, centred=False, **options):
    anchors = np.full(len(ours), len(ours[0]) // 2) if centred else None
    foreground = ComparedSet(Sequences.from_text(ours), anchors, regions(ours).groups)
    return known_enrichment(
        foreground, ComparedSet(Sequences.from_text(theirs)), library, **options
    )


def test_the_library_scan_agrees_with_exact_scanning():
    rng, motifs = np.random.default_rng(0), epibind.load_motifs("jaspar:GATA1,SRF,REST,CTCF")
    texts = [*dna(rng, 300, 150), "ACG", "N" * 90, *dna(rng, 20, 700)]
    for number, motif in enumerate(motifs):
        for row in range(40 * number, 40 * number + 40):
            word = "".join(rng.choice(list("ACGT"), p=column) for column in motif.frequencies)
            texts[row] = planted(rng, [texts[row]], word)[0]
    sites = LibraryScan(motifs, UNIFORM).best_sites(Sequences.from_text(texts))
    for motif, grades, centres in zip(motifs, *sites, strict=True):
        hits = epibind.scan(motif, regions(texts), p_value=SITE_P_VALUES[0]).table
        best = hits.sort("p_value", "start").unique("chrom", keep="first")
        rows = best["chrom"].str.slice(1).cast(int).to_numpy()
        expected = np.zeros(len(texts))
        expected[rows] = (best["p_value"].to_numpy()[:, None] <= SITE_P_VALUES).sum(axis=1)
        assert np.mean(grades == expected) > 0.95  # scores are rounded
        assert np.mean(centres[rows] == best["start"].to_numpy() + motif.width // 2) > 0.95
        assert not grades[300:302].any()


@pytest.mark.parametrize("counts", [(9, 100, 12, 3000), (60, 200, 45, 300), (5, 50, 0, 50)])
def test_one_stratum_is_about_fishers_test(counts):
    hits, ours, others, theirs = counts
    exact = fisher_exact([[hits, ours - hits], [others, theirs - others]], "greater").pvalue
    found = Stratified(*np.array([[hits], [others], [ours], [theirs]])).p_value
    assert np.log(found) == pytest.approx(np.log(exact), rel=0.1)


def test_planted_families_are_grouped_with_their_centrality(library):
    rng = np.random.default_rng(1)
    ours = planted(rng, dna(rng, 150, 200), FOX, rng.integers(85, 105, 150))
    ours += planted(rng, dna(rng, 80, 200), AP1) + dna(rng, 70, 200)
    known = compare(ours, dna(rng, 900, 200), library, centred=True)
    fox, ap1 = known.groups[:2]
    assert (fox.identity.family, "Jun-related" in ap1.identity.families) == ("FOX", True)
    assert fox.size + ap1.size > 0.9 * len(known.enriched) > 50
    assert fox.row["centrality"] > 2.5 > 1.4 > ap1.row["centrality"]
    assert fox.row["fold"] > 5
    verdicts = {
        name: check_factor(name, [ap1.motif], known).presence
        for name in ("c-Jun", "FoxA1", "NRSF", "EP300")
    }
    assert list(verdicts.values()) == ["found", "enriched", "absent", "not_in_library"]


def test_few_peaks_cannot_show_that_a_motif_is_absent(library):
    rng = np.random.default_rng(2)
    known = compare(dna(rng, 15, 200), dna(rng, 200, 200), library)
    assert check_factor("REST", [], known).presence == "undetermined"


@pytest.mark.parametrize("seed", range(3))
def test_composition_length_and_repeated_sequences_enrich_nothing(library, seed):
    rng = np.random.default_rng(seed)

    def mixture(count, gc, length):
        shares, lengths = rng.normal(gc, 0.07, count), rng.integers(length, length + 200, count)
        return [dna(rng, 1, size, share)[0] for share, size in zip(shares, lengths, strict=True)]

    ours = mixture(400, 0.6, 200)
    assert not compare(ours + ours[:1] * 40, mixture(900, 0.48, 100), library).groups


def test_against_shuffles_a_slight_excess_does_not_count(library):
    rng = np.random.default_rng(3)
    ours = planted(rng, dna(rng, 90, 100), AP1) + dna(rng, 2900, 100)
    theirs = planted(rng, dna(rng, 20, 100), AP1) + dna(rng, 2970, 100)
    assert compare(ours, theirs, library).groups
    assert not compare(ours, theirs, library, shuffled=True).groups


def test_each_peak_gets_the_nearest_start_on_its_contig():
    rng = np.random.default_rng(4)
    starts, chroms = rng.integers(50_000, size=200), rng.choice(["a", "b", "c"], 200)
    table = pl.DataFrame({"chrom": chroms, "start": starts, "end": starts + 20, "anchor": 5})
    peaks = Regions(table.with_columns(name=pl.lit("p")), Sequences.from_text(["A" * 20] * 200))
    genes = [
        (f"g{n}", "ab"[n % 2], "+-"[n // 2 % 2], 2 * int(rng.integers(25_000))) for n in range(30)
    ]
    motif = epibind.load_motifs("jaspar:SRF")[0]
    frame = pl.DataFrame(genes, ["name", "chrom", "strand", "tss"], orient="row")
    found = annotate_peaks(peaks, frame, {motif: np.arange(50)})
    for row in found.table.to_dicts():
        distances = {
            name: (row["start"] + 5 - tss) * (1 if strand == "+" else -1)
            for name, chrom, strand, tss in genes
            if chrom == row["chrom"]
        }
        if not distances:
            assert row["gene"] is row["class"] is None
            continue
        assert row["distance"] == distances[row["gene"]]
        assert abs(row["distance"]) == min(map(abs, distances.values()))
        assert (row["class"] == "promoter") == (abs(row["distance"]) <= 1000)
    classes = found.table["class"].head(50).to_list()
    assert found.motifs.row(0)[2:4] == (classes.count("promoter"), classes.count("distal"))
    assert found.count(None) == (chroms == "c").sum()
