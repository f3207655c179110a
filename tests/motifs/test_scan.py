import itertools
import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import all_windows, fasta, log_odds, random_dna, random_motif, reverse_complement

import epibind
from epibind.commands.scan.matrix import score_matrix
from epibind.genome.alphabet import METHYL, C, G, H, M
from epibind.genome.source import MemoryGenome
from epibind.motifs import p_values
from epibind.motifs.background import Background
from epibind.motifs.models import MODEL_KINDS
from epibind.motifs.motif import Motif
from epibind.motifs.scanning import pwm_lanes

SKEWED = np.array([0.3, 0.2, 0.2, 0.3])


def every_word(motif, background):
    """The score and chance of every word of a PWM."""
    scores, chances = np.zeros(1), np.ones(1)
    for column in np.log2(motif.model.conditionals[:, 0] / background):
        scores, chances = (
            np.add.outer(scores, column).ravel(),
            np.outer(chances, background).ravel(),
        )
    return scores, chances


def counted(rng, width, name="m"):
    """Small counts, so that many words tie."""
    return Motif.from_counts(
        name, f"a/{name}", rng.multinomial(12, rng.dirichlet([0.4] * 4, width))
    )


def genome_of(**texts):
    return MemoryGenome({name: METHYL.encode(text) for name, text in texts.items()})


@given(st.integers(0, 999), st.sampled_from([1.0, 0.1, 0.01, 0.001]), st.booleans())
def test_a_library_gives_the_hits_and_p_values_of_brute_force(seed, p_value, skewed):
    rng, background = np.random.default_rng(seed), SKEWED if skewed else np.full(4, 0.25)
    motifs = [counted(rng, rng.integers(1, 8), f"m{at}") for at in range(3)]
    texts = {"b": random_dna(rng, 150, "ACGT" * 15 + "N"), "a": "AC", "c": random_dna(rng, 20)}
    expected = []
    for motif, (chrom, text) in itertools.product(motifs, texts.items()):
        scores, chances = every_word(motif, background)
        for start, strand, score, site in all_windows(motif, text, background):
            if (p := chances[scores >= score - 1e-9].sum()) <= p_value * (1 + 1e-9):
                row = (chrom, start, start + motif.width, motif.label, strand, site)
                expected.append((row, pytest.approx(score, abs=1e-4), pytest.approx(p)))
    table = epibind.scan(
        motifs, genome=genome_of(**texts), p_value=p_value, background_model=background
    ).table
    found = zip(
        table.drop("score", "p_value").rows(), table["score"], table["p_value"], strict=True
    )
    assert sorted(found) == sorted(expected, key=lambda hit: hit[0])
    places = [("bac".index(chrom), start, end) for chrom, start, end in table[:, :3].rows()]
    assert places == sorted(places)


def test_the_filters_lose_no_hit_of_real_matrices():
    motifs = epibind.load_motifs("jaspar:vertebrates")[::2]
    letters = np.random.default_rng(0).integers(0, 4, 400_000).astype(np.uint8)
    letters[::5000] = 6
    counts = dict(
        epibind.scan(motifs, genome=MemoryGenome({"c": letters}))
        .table["name"]
        .value_counts()
        .rows()
    )
    for motif in motifs:
        threshold = p_values.score_tail(motif.scorer(), Background(), 1e-4).threshold(1e-4)
        scores = motif.scorer().score_windows(letters)
        assert (
            (scores >= threshold + 1e-4).sum()
            <= counts.get(motif.label, 0)
            <= (scores >= threshold - 1e-4).sum()
        )


@pytest.mark.parametrize("width", [1, 8, 9, 33, 100])
def test_a_site_is_found_at_every_place_about_a_tiles_edge(width):
    rng = np.random.default_rng(width)
    site = rng.integers(0, 4, width).astype(np.uint8)
    motif = Motif.from_counts("m", "m", 50 * np.eye(4)[site])
    letters = np.full(70 * pwm_lanes._TILE, 6, np.uint8)
    places = [
        0,
        *(tile * pwm_lanes._TILE + 8 - tile for tile in range(1, 69)),
        len(letters) - width,
    ]
    for place in places:
        letters[place : place + width] = site
    hits = epibind.scan(motif, genome=MemoryGenome({"c": letters}), p_value=max(0.25**width, 1e-30))
    assert hits.table.filter(strand="+")["start"].to_list() == places


def test_convolution_agrees_with_listing_every_word():
    motif = random_motif(np.random.default_rng(1), "pwm", 11)
    scores, chances = every_word(motif, SKEWED)
    tail = p_values.score_tail(motif.scorer(SKEWED), Background(SKEWED))
    for score in np.quantile(scores, [0.5, 0.9, 0.99, 0.9999, 1]):
        assert tail.p_values_of(score) == pytest.approx(chances[scores >= score].sum(), rel=3e-3)


@pytest.mark.slow
@pytest.mark.parametrize("kind", MODEL_KINDS)
@pytest.mark.parametrize("share", [None, 0.05])
def test_hits_in_background_sequence_number_as_expected(kind, share):
    rng, size = np.random.default_rng(2), 3_000_000 if kind == "slim" else 10_000_000
    letters = rng.choice(np.arange(4, dtype=np.uint8), size, p=SKEWED)
    genome = MemoryGenome({"c": letters})
    if share:
        cpgs = np.flatnonzero(
            (letters[:-1] == C) & (letters[1:] == G) & (rng.random(size - 1) < 0.7)
        )
        letters[cpgs], letters[cpgs + 1] = M, H
        genome = replace(genome, alphabet=METHYL)
    motif = random_motif(rng, kind, 12, share)
    found = epibind.scan(motif, genome=genome, p_value=1e-3, background_model="genome").table[
        "p_value"
    ]
    for p_value in (1e-3, 1e-4, 1e-5):
        expected = 2 * size * p_value
        assert abs((found <= p_value).sum() - expected) < 0.05 * expected + 3 * expected**0.5


def test_partitions_neither_lose_nor_repeat_a_window():
    rng = np.random.default_rng(3)
    motifs, genome = (
        [counted(rng, 9, "long"), counted(rng, 4, "short")],
        genome_of(c=random_dna(rng, 120_000)),
    )
    regions = pl.DataFrame(
        {"chrom": "c", "start": [60_000, 10, 50, 119_990], "end": [119_000, 60, 90, 130_000]}
    )
    table = epibind.scan(motifs, genome=genome, regions=regions, p_value=1).table
    spans = (10, 90), (60_000, 119_000), (119_990, 120_000)
    for motif in motifs:
        starts = [start for first, last in spans for start in range(first, last - motif.width + 1)]
        assert table.filter(name=motif.label, strand="-")["start"].to_list() == starts


def test_fasta_with_repeated_names_and_soft_masking(run, write):
    path = write("s.fa", fasta([("s", "tgacgtcaGG"), ("t", "TGA"), ("s", "NNTGACGTCA")]))
    for arguments in ([path], ["--genome", path]):
        status, output, message = run("scan", "jaspar:MA0018,MA0004", *arguments)
        rows = [line.split("\t") for line in output.splitlines()]
        assert status == 0
        assert [row[:4] + row[5:6] for row in rows] == [
            ["s", str(start), str(start + 8), "MA0018.5 CREB1", strand]
            for start in (0, 2)
            for strand in "+-"
        ]
        assert "Too short" in message
        assert "MA0004.1 Arnt (0.00024)" in message


def test_parquet_records_the_background(cell, tmp_path, write):
    given = write("bg", "# order 0\nA 0.4\nC 0.1\nG 0.3\nT 0.2\nAA 0.1\n")
    found = epibind.scan(
        "jaspar:CREB1", genome=cell.genome, background_model=given, output=tmp_path / "h.parquet"
    )
    assert pl.read_parquet(tmp_path / "h.parquet").equals(found.table)
    record = json.loads(pl.read_parquet_metadata(tmp_path / "h.parquet")["epibind"])
    assert [record["background"][letter] for letter in "ACGT"] == pytest.approx(SKEWED)


@pytest.mark.parametrize("p_value", [0.5, 1e-30])
def test_parquet_holds_plain_text_whatever_each_batch_holds(tmp_path, write, p_value):
    rng, path = np.random.default_rng(0), tmp_path / "hits.parquet"
    records = (f">={number}\n{random_dna(rng, 300)}\n" for number in range(400))
    fasta = write("many.fa", "".join(records))
    found = epibind.scan("jaspar:CREB1,MAX", fasta, p_value=p_value, output=path)
    stored = pl.read_parquet(path)
    assert stored.schema == found.table.schema
    assert stored.equals(found.table)
    assert stored["chrom"].n_unique() == (400 if p_value == 0.5 else 0)


@pytest.mark.parametrize("top", [3, 400])
def test_top_sites_are_the_best_however_weak(top):
    rng = np.random.default_rng(4)
    text, motif = random_dna(rng, 3000), random_motif(rng, "pwm", 7)
    best = sorted(score for _, _, score, _ in all_windows(motif, text))[-top:]
    table = epibind.scan(motif, genome=genome_of(c=text), top=top).table
    assert table["start"].is_sorted()
    assert sorted(table["score"]) == pytest.approx(best, abs=1e-4)


def test_the_local_background_is_a_markov_chain_of_the_surroundings():
    rng = np.random.default_rng(5)
    text, motif = random_dna(rng, 700, "AATTCG") + random_dna(rng, 700, "ACCGGT"), counted(rng, 8)
    table = epibind.scan(motif, genome=genome_of(c=text), p_value=0.01, local_background=True).table
    assert len(table) > 5
    for start, score, site in table["start", "score", "site"].rows():
        around = text[max(start + 4 - 250, 0) : start + 4 + 250]
        pairs = [
            a + b
            for strand in (around, reverse_complement(around))
            for a, b in itertools.pairwise(strand)
        ]
        leaving = {a: sum(pairs.count(a + b) + 1 for b in "ACGT") for a in "ACGT"}
        forward = text[start : start + 8]
        chance = leaving[forward[0]] / sum(leaving.values())
        for a, b in itertools.pairwise(forward):
            chance *= (pairs.count(a + b) + 1) / leaving[a]
        assert score == pytest.approx(log_odds(motif, site) + np.log2(0.25**8 / chance), abs=1e-3)


def test_two_consecutive_pbm_words(write):
    table = write(
        "E2F1.txt",
        "8-mer\t8-mer\tE-score\tMedian\nTTTGGCGC\tGCGCCAAA\t0.49\t900\nTTGGCGCG\tCGCGCCAA\t0.41\t800\n"
        "TGGCGCGA\tTCGCGCCA\t0.39\t700\nTTGGCGCA\tTGCGCCAA\t0.1\t10\n",
    )
    genome = genome_of(c="AATTTGGCGCGAATTTGGCGCATTCGCGCCAAA")
    assert epibind.scan(table, genome=genome).table.drop("chrom").rows() == [
        (2, 11, "E2F1", 0.41, "+", 2 / 4**9, "TTTGGCGCG"),
        (24, 33, "E2F1", 0.41, "-", 2 / 4**9, "TTTGGCGCG"),
    ]


def test_a_methylated_model_needs_methylated_sequence(cell, cell_files):
    motif = random_motif(np.random.default_rng(6), "lslim", 8, 0.05)
    with pytest.raises(epibind.AlphabetMismatch):
        epibind.scan(motif, genome=cell.genome)
    found = epibind.scan(
        motif, genome=cell.genome, methylation=cell_files / "calls.cov", chroms="1"
    )
    assert 0.5 < found.background.methylated_cpgs < 0.75
    assert found.table["site"].str.contains("MH").any()
    for score, site in found.table["score", "site"].head(20).rows():
        assert score == pytest.approx(log_odds(motif, site), abs=1e-4)


@pytest.mark.parametrize("kind", ["pwm", "markov"])
def test_a_plain_motif_keeps_its_hits_and_gains_their_levels(write, kind):
    rng = np.random.default_rng(7)
    text, motif = random_dna(rng, 3000), random_motif(rng, kind, 8)
    levels = {at: rng.integers(11) for at in range(2999) if text[at : at + 2] == "CG" and at % 3}
    rows = (f"c\t{at + 1}\t{at + 1}\t{10 * n}\t{n}\t{10 - n}\n" for at, n in levels.items())
    options = {"genome": write("g.fa", fasta([("c", text)])), "p_value": 0.05}
    table = epibind.scan(motif, methylation=write("m.cov", "".join(rows)), **options).table
    assert table.drop("level", "cpgs").equals(epibind.scan(motif, **options).table)
    assert table["cpgs"].max() > 1
    for start, end, level, cpgs in table["start", "end", "level", "cpgs"].rows():
        inside = [levels[at] / 10 for at in range(start, end - 1) if at in levels]
        assert (level, cpgs) == (
            pytest.approx(np.mean(inside), abs=0.005) if inside else None,
            len(inside),
        )


@pytest.mark.parametrize("top", [None, 30])
def test_q_values_are_those_of_all_windows(top):
    rng = np.random.default_rng(8)
    motifs = epibind.load_motifs("jaspar:SRF,GATA1")
    text = "".join(
        random_dna(rng, 300) + rng.choice(["TGACCATATATGGTCA", "N" * 9]) for _ in range(80)
    )
    genome = genome_of(c=text + "N" * 20_000)
    every = epibind.scan(motifs, genome=genome, p_value=1).table
    hits = epibind.scan(motifs, genome=genome, p_value=1e-3, top=top, q_values=True).table
    for motif in motifs:
        p = np.sort(every.filter(name=motif.label)["p_value"])
        chosen = hits.filter(name=motif.label)
        rates = (p * len(p) / np.arange(1, len(p) + 1))[: len(chosen)]
        expected = np.minimum.accumulate(rates[::-1])[::-1].clip(0, 1)
        assert np.sort(chosen["q_value"]) == pytest.approx(expected, rel=0.05)
    assert hits["q_value"].min() < 0.01


def test_headers_that_are_regions_give_the_genomes_positions(write):
    rng = np.random.default_rng(9)
    text, motif = random_dna(rng, 2000), counted(rng, 6)
    records = [
        ("p1::c:1000-1200(-)", reverse_complement(text[1000:1200])),
        ("c:100-400", text[100:400]),
        ("c:301-500", text[300:500]),
    ]
    spans = pl.DataFrame({"chrom": "c", "start": [100, 1000], "end": [500, 1200]})
    expected = epibind.scan(motif, genome=genome_of(c=text), regions=spans, p_value=0.1).table
    found = epibind.scan(motif, write("s.fa", fasta(records)), p_value=0.1, genomic_positions=True)
    assert found.table.equals(expected)
    for record in (("peak1", "ACGT"), ("c:1-9", "ACGT"), ("c:100-130", "A" * 30)):
        with pytest.raises(epibind.InputError, match=record[0]):
            epibind.scan(motif, write("s.fa", fasta([*records, record])), genomic_positions=True)


def test_regions_off_the_genome_are_counted(run, write):
    genome = write("g.fa", fasta([("c", "TGACGTCA" * 20)]))
    regions = write("r.bed", "c\t0\t50\nc\t60\t90\nc\t500\t600\nother\t0\t50\n")
    _, _, said = run("scan", "jaspar:CREB1", "--genome", genome, "--regions", regions)
    assert " ".join(said.split()).count("1 of 4 regions") == 2


def test_the_score_matrix_keeps_the_callers_order():
    rng = np.random.default_rng(10)
    motifs = [counted(rng, 9, "wide"), random_motif(rng, "lslim", 7), counted(rng, 4, "narrow")]
    texts = {"b": random_dna(rng, 300), "a": random_dna(rng, 300)}
    rows = [("b", 200, 260), ("a", 5, 50), ("gone", 0, 40), ("b", 0, 6), ("a", 5, 50)]
    frame = pl.DataFrame(rows, ["chrom", "start", "end"], orient="row")
    matrix = score_matrix(motifs, frame, genome=genome_of(**texts))
    expected = [
        [
            max(
                (hit[2] for hit in all_windows(motif, texts.get(chrom, "")[start:end])),
                default=np.nan,
            )
            for motif in motifs
        ]
        for chrom, start, end in rows
    ]
    assert np.asarray(matrix) == pytest.approx(np.array(expected), abs=1e-3, nan_ok=True)
    assert (matrix.sequences[2], matrix.motifs[0]) == ("gone:0-40", motifs[0].label)
