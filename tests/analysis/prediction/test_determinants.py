"""What separates two sets of sites."""

import polars as pl
import pytest
from simulated_cuts import write_rows

import epibind
from epibind.analysis.prediction.sequence_features import word_counts
from epibind.genome.sequences import Sequences

MOTIF = "jaspar:MA0018"


def test_words_are_counted_with_their_reverse_complements():
    counts = word_counts(Sequences.from_text(["AAAAANTTTT", "ACGTNNNNNN"]))
    assert {word: found.tolist() for word, found in counts.items()} == {
        "AAAA": [3, 0],
        "ACGT": [0, 1],
    }


@pytest.mark.slow
def test_a_planted_determinant_is_found_and_shuffled_labels_give_chance(cells, tmp_path, run):
    folder, (cell, given), _ = cells
    (folder / "tracks.csv").write_text("sample,reads\n=own,a.bed\nother,b.bed\n")
    sets = [
        write_rows(cell.sites.filter(open=is_open)[:, :3], tmp_path / f"{is_open}.bed")
        for is_open in (True, False)
    ]
    options = [
        "--genome",
        folder / "genome.fa",
        "--tracks",
        folder / "tracks.csv",
        "--motifs",
        MOTIF,
    ]
    assert run("determinants", *sets, *options, "-o", tmp_path / "out")[0] == 0
    performance = pl.read_csv(tmp_path / "out/performance.tsv", separator="\t")
    assert performance.filter("separates")["evidence"].to_list() == ["tracks"]
    assert performance["auroc"][0] > 0.95
    assert pl.read_csv(tmp_path / "out/features.tsv", separator="\t")["feature"][0] == "'=own"

    mixed, tracks = (
        cell.sites.sample(fraction=1, shuffle=True, seed=0),
        {"own": given["accessibility"]},
    )
    null = epibind.determinants(
        mixed[:500], mixed[500:], genome=cell.genome, tracks=tracks, motifs=MOTIF
    )
    assert not null.performance["separates"].any()
    assert (null.performance["auroc"] - 0.5).abs().max() < 0.06
    drawn = epibind.determinants(cell.peaks, genome=cell.genome, tracks=tracks, motifs=MOTIF)
    assert drawn.performance.filter(evidence="tracks")["auroc"].item() > 0.65
    with pytest.raises(epibind.InputError, match="in both sets"):
        epibind.determinants(sets[0], sets[0], genome=cell.genome)


def test_a_few_sites_give_no_confident_no(cell):
    few, many = (
        epibind.determinants(cell.sites[:count], cell.sites[-count:], genome=cell.genome)
        for count in (25, 300)
    )
    assert "too few sites to tell" in few.report().headline
    assert many.report().headline.startswith("Nothing tested")


def test_sequence_determinants_are_told_apart(cell):
    elsewhere = cell.sites.with_columns(pl.col("start", "end") + 300)
    found = epibind.determinants(
        cell.sites[:600], elsewhere[:600], genome=cell.genome, motifs=MOTIF
    )
    assert found.performance["evidence"].to_list() == ["motifs", "4-mers"]
    assert found.performance["separates"].all()
