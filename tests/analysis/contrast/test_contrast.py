import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted_peaks import peaks_with
from planted_sets import SITE, dna, fasta, flipped, planted, regions

import epibind
from epibind.analysis.contrast.description import divergence
from epibind.analysis.contrast.enumeration import best_typed_matrix
from epibind.analysis.contrast.genes import Expression, Genes
from epibind.analysis.contrast.matrices import Space
from epibind.analysis.contrast.pair import Pair
from epibind.analysis.contrast.refinement import refined
from epibind.analysis.contrast.search import find_matrices
from epibind.analysis.contrast.seeds import _excess_within_one_letter
from epibind.analysis.contrast.sets import duplicate_groups
from epibind.analysis.contrast.settings import ContrastSettings
from epibind.analysis.contrast.testing import excess_log_p_value, searched_outcome
from epibind.analysis.contrast.words import Words
from epibind.commands.contrast.text import lead
from epibind.formats.genes import read_expression, read_gene_list
from epibind.formats.gtf import read_genes
from epibind.genome.alphabet import METHYL, PLAIN, N, decode, reverse_complement
from epibind.genome.sequences import Sequences

FEW = {"library": "jaspar:NFE2,CTCF,SP1", "width": 10, "max_motifs": 1}


def is_site(motif, site=SITE):
    return motif.consensus in (site, flipped(site))


def windows_of(sequences, width):
    """By sequence, its windows without N on both strands."""
    for row in range(len(sequences)):
        windows = np.lib.stride_tricks.sliding_window_view(sequences[row], width)
        windows = windows[(windows != N).all(axis=1)]
        yield np.vstack([windows, reverse_complement(windows)])


def equation_4(pair, log_odds, one_site):
    """Of each matrix of `log_odds`, window by window."""
    width, sums, sizes = log_odds.shape[1], [], []
    for part in pair:
        windows = list(windows_of(part, width))
        scores = (sum(log_odds[:, at, rows[:, at]] for at in range(width)) for rows in windows)
        pool = np.max if one_site else np.sum
        sums.append(sum(pool(each.clip(0), axis=1, initial=0) for each in scores))
        sizes.append(len(part) if one_site else sum(map(len, windows)))
    return sums[0] - sums[1] * sizes[0] / sizes[1]


def small_pair(seed, alphabet, length=16):
    rng = np.random.default_rng(seed)
    texts = [*planted(rng, dna(rng, 3, length, 0.6), "ACGTCA"), *dna(rng, 4, length, 0.6)]
    texts[0] = "N" + texts[0]
    if alphabet == METHYL:
        texts[::2] = [text.replace("CG", "MH") for text in texts[::2]]
    return Pair(Sequences.from_text(texts[:3], alphabet), Sequences.from_text(texts[3:], alphabet))


@given(st.integers(0, 999), st.integers(6, 16), st.sampled_from([PLAIN, METHYL]), st.booleans())
def test_equation_4_is_the_sum_over_windows(seed, width, alphabet, one_site):
    pair = small_pair(seed, alphabet, 40)
    log_odds = np.random.default_rng(seed).normal(-0.3, 1.5, (width, alphabet.size))
    expected = equation_4(pair, log_odds[None], one_site)[0]
    assert Words.of(*pair, width, one_site).score(log_odds) == pytest.approx(expected)


@pytest.mark.parametrize("one_site", [False, True])
@pytest.mark.parametrize(
    ("seed", "alphabet", "bits"), [(0, PLAIN, 1.35), (1, PLAIN, 1.6), (2, METHYL, 1.85)]
)
def test_branch_and_bound_finds_the_optimum_of_plain_enumeration(seed, alphabet, bits, one_site):
    pair = small_pair(seed, alphabet, 11)
    space = Space(pair.composition, 6 * bits)
    types = space.column_types
    totals = sum(np.ix_(*[space.bits(types)] * 6))
    every = space.log_odds(types)[np.argwhere(totals >= space.floor)]
    expected = max(equation_4(pair, part, one_site).max() for part in np.array_split(every, 50))
    words = Words.of(*pair, 6, one_site)
    for hint in (None, types[[7, 8, 9, 10, 1, 2]]):
        matrix, score, exhaustive = best_typed_matrix(words, space, hint=hint)
        assert exhaustive
        assert space.allows(matrix)
        assert score == pytest.approx(expected)
        assert equation_4(pair, space.log_odds(matrix)[None], one_site) == pytest.approx(expected)
    assert not best_typed_matrix(words, space, steps=100).exhaustive


@given(st.integers(0, 999), st.integers(6, 12), st.sampled_from([PLAIN, METHYL]))
def test_a_words_excess_includes_its_one_letter_variants(seed, width, alphabet):
    rng = np.random.default_rng(seed)
    changed = rng.random((200, width)) < 0.2
    common = rng.integers(0, alphabet.size, width)
    words = np.unique(
        np.where(changed, rng.integers(0, alphabet.size, changed.shape), common), axis=0
    )
    weights, is_near = rng.normal(size=len(words)), (words[:, None] != words).sum(axis=2) <= 1
    codes = words @ 8 ** np.arange(width)[::-1]
    assert _excess_within_one_letter(codes, weights, width) == pytest.approx(is_near @ weights)


def test_refinement_climbs_and_keeps_to_the_floor():
    pair = small_pair(3, PLAIN, 200)
    words, space = Words.of(*pair, 6, False), Space(pair.composition, 8.5)
    start, score, _ = best_typed_matrix(words, space)
    matrix = refined(start, words, space)
    assert words.score(space.log_odds(matrix)) > score
    assert space.allows(matrix)
    assert matrix.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("sites", ["any", "one"])
def test_a_degenerate_motif_is_recovered_at_its_width(sites):
    rng = np.random.default_rng(1)
    truth = 0.84 * np.eye(4)[PLAIN.encode(SITE)] + 0.04
    words = (
        decode(np.array([rng.choice(4, p=row) for row in truth], np.uint8)) for _ in range(120)
    )
    ours = [planted(rng, dna(rng, 1, 200), word)[0] for word in words]
    options = FEW | {"width": "8-12", "sites": sites}
    found = epibind.contrast(regions(ours), background=regions(dna(rng, 300, 200)), **options)
    (finding,) = found.findings
    assert finding.motif.width == 10
    assert divergence(truth, finding.motif.frequencies) < 0.15
    assert finding.significant
    assert (finding.sites["peak"].n_unique() == len(finding.sites)) or sites == "any"


@pytest.mark.parametrize(("seed", "word"), [(0, "GCCACGTGAC"), (1, "ATTGCGCAAC")])
def test_a_near_palindrome_is_not_drawn_into_a_perfect_one(seed, word):
    """It takes the jumps, and that overlapping sites and a window's two strands count once."""
    ours = peaks_with(seed, 150, [word], share=0.6, noise=0.05)
    pair = Pair(*map(Sequences.from_text, (ours, dna(np.random.default_rng(9 + seed), 150, 100))))
    (found,) = find_matrices(pair, ContrastSettings(width=10, max_motifs=1), training=True)
    assert divergence(0.95 * np.eye(4)[PLAIN.encode(word)] + 0.0125, found.matrix) < 0.1


def test_erasing_leaves_the_second_motif_and_no_shifted_copy():
    rng, second = np.random.default_rng(2), "CCATATAAGG"
    ours = planted(rng, dna(rng, 200, 100)) + planted(rng, dna(rng, 50, 100), second)
    found = epibind.contrast(regions(ours), **FEW | {"max_motifs": 3})
    assert is_site(found.motifs[0])
    assert is_site(found.motifs[1], second)
    assert found.table["significant"].to_list() == [True, True, False]
    assert "shuffles" in found.negatives
    assert SITE in lead(found)[1] or flipped(SITE) in lead(found)[1]
    assert lead(replace(found, findings=found.findings[::-1])) == lead(found)


def test_a_floor_above_the_best_motifs_bits_still_gives_motifs():
    rng = np.random.default_rng(9)
    ours = regions(planted(rng, dna(rng, 40, 100, 0.3), "ATTAATTTAA"))
    found = epibind.contrast(ours, **FEW | {"bits": 1.9, "max_motifs": 2})
    assert len(found.motifs) == 2
    assert found.table["bits"].min() >= 1.9


@pytest.mark.slow
def test_null_sets_of_unequal_lengths_give_nothing_significant():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        ours, theirs = regions(dna(rng, 60, 400)), regions(dna(rng, 90, 100))
        found = epibind.contrast(ours, background=theirs, **FEW | {"max_motifs": 2})
        assert len(found.motifs) == 2
        assert found.table["p_value"].min() > 0.01
        assert not len(found.enriched_known)
        assert not found.summary()["composition_differs"]


@pytest.mark.parametrize("sizes", [(7, 150), (30, 30)])
def test_the_held_out_test_is_calibrated(sizes):
    rng = np.random.default_rng(0)
    draws = ((rng.gamma(0.3, size=sum(sizes)), rng.random((sum(sizes), 1))) for _ in range(400))
    p_values = np.exp([excess_log_p_value(*draw, sizes[0]) for draw in draws])
    assert 0.02 < np.mean(np.less(p_values, 0.05)) < 0.08


def test_a_motif_that_differs_only_in_methylation_is_found():
    rng = np.random.default_rng(3)
    sets = [
        planted(rng, [text.replace("CG", "MH", 3) for text in dna(rng, 150, 100)], site)
        for site in ("ATTGMHCAAC", "ATTGCGCAAC")
    ]
    found = epibind.contrast(regions(sets[0], METHYL), background=regions(sets[1], METHYL), **FEW)
    (finding,) = found.findings
    assert is_site(finding.motif, "ATTGCGCAAC")
    assert finding.motif.frequencies[4, 4] > 0.9
    assert finding.significant
    assert finding.methylation_effect == "promotes"


def test_near_duplicates_on_either_strand_are_grouped():
    rng = np.random.default_rng(4)
    texts = dna(rng, 4, 600)
    mutated = "".join("A" if at % 40 == 0 else letter for at, letter in enumerate(texts[1]))
    texts += [mutated, flipped(texts[2]), texts[3][200:] + dna(rng, 1, 200)[0]]
    texts += [texts[0][:60] + dna(rng, 1, 540)[0], "ACGT" * 5, "ACGT" * 5]
    assert duplicate_groups(Sequences.from_text(texts)).tolist() == [0, 1, 2, 3, 1, 2, 3, 7, 8, 8]


@pytest.mark.parametrize("match", ["gc", "gc-cpg"])
def test_a_difference_in_composition_is_reported_and_can_be_matched_away(match):
    rng = np.random.default_rng(5)
    ours = regions(dna(rng, 40, 200, 0.6))
    theirs = regions(dna(rng, 300, 200, 0.4) + dna(rng, 200, 200, 0.6))
    assert epibind.contrast(ours, background=theirs, **FEW).composition["gc"].differs
    gc = epibind.contrast(ours, background=theirs, match=match, **FEW).composition["gc"]
    assert gc.background == pytest.approx(gc.foreground, abs=0.01)


def test_the_command_writes_what_discover_does_and_the_papers_table(run, write, tmp_path):
    rng = np.random.default_rng(6)
    ours = planted(rng, dna(rng, 60, 150))
    foreground = write("fg.fa", fasta([*ours, ours[0]]))
    background = write("bg.txt", "\n".join([*dna(rng, 120, 150), ours[1]]))
    arguments = ["contrast", foreground, "--background", background, "--width", 10, "--bits", 1.5]
    status, _, said = run(*arguments, "-o", tmp_path / "out", "--threads", 2)
    assert status == 0
    assert said.count("1 near-duplicates") == 2
    assert "bounded" in said
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    first = summary["motifs"][0]
    assert (len(summary["motifs"]), first["consensus"] in (SITE, flipped(SITE))) == (3, True)
    assert (first["foreground"], first["foreground_corrected"]) == (60, 120)
    assert first["divergence"] < 0.5
    assert first["best_match"] in [row["name"] for row in summary["known_motifs"]]
    table = pl.read_csv(tmp_path / "out" / "contrast.tsv", separator="\t")
    assert table["bits"].min() >= 1.5
    for name in ("motifs.json", "motifs.meme"):
        assert is_site(epibind.load_motifs(tmp_path / "out" / name)[0])
    sites = pl.read_csv(tmp_path / "out" / "sites.bed", separator="\t", has_header=False)
    for name, start, end, _, _, strand, site, *_ in sites.rows():
        assert ours[int(name[1:])][start:end] == (site if strand == "+" else flipped(site))
    assert "Nearest known motif" in (tmp_path / "out" / "report.html").read_text()
    again = epibind.contrast(foreground, background=background, width=10, bits=1.5, threads=1)
    assert again.table["score"].to_list() == table["score"].to_list()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.fa --background a.fa", "same file"),
        ("a.fa --background copy.fa", "same sequences"),
        ("empty.fa --background a.fa", "empty.fa"),
        ("a.fa --background empty.fa", "empty.fa"),
        ("a.fa --background few.fa", "at least 10"),
        ("a.fa --width 5", "between 6 and 16"),
        ("a.fa --width wide", "8-12"),
        ("a.fa --bits 2.5", "bits"),
        ("a.fa --tissue liver", "--gtf"),
        ("a.fa --match gc", "--background"),
        ("genes.txt", "--gtf"),
    ],
)
def test_bad_input_is_one_clear_error(run, write, tmp_path, monkeypatch, arguments, message):
    texts = dna(np.random.default_rng(7), 23, 50)
    for name, part in {
        "a": texts[:20],
        "copy": texts[19::-1],
        "empty": [],
        "few": texts[20:],
    }.items():
        write(f"{name}.fa", fasta(part))
    write("genes.txt", "ALB\nAPOA1\n")
    monkeypatch.chdir(tmp_path)
    status, _, said = run("contrast", *arguments.split(), "-o", "out")
    assert status in (1, 2)
    assert message in said
    assert not (tmp_path / "out").exists()


@pytest.fixture(scope="module")
def annotated(tmp_path_factory):
    """150 genes on alternate strands. The first 40 have the site 60 to 50 bp upstream."""
    folder, rng = tmp_path_factory.mktemp("genes"), np.random.default_rng(8)
    blocks, rows = dna(rng, 150, 1400), []
    for number, block in enumerate(blocks):
        block = block[:640] + SITE + block[650:] if number < 40 else block
        blocks[number] = flipped(block) if number % 2 else block
        start = 1400 * number + (401 if number % 2 else 701)
        names = f'gene_id "ENSG{number:05}.3"; gene_name "Gene{number}";'
        rows.append(f"1\tx\tgene\t{start}\t{start + 299}\t.\t{'+-'[number % 2]}\t.\t{names}\n")
    (folder / "genome.fa").write_text(">chr1\n" + "".join(blocks) + "\n")
    (folder / "genes.gtf").write_text("".join(rows))
    return {"genome": folder / "genome.fa", "gtf": folder / "genes.gtf"}


def test_a_gene_list_is_compared_with_the_other_genes(annotated, write, tmp_path):
    names = ["Symbol", "<b>NOPE", *(f"GENE{n}" for n in range(39)), "ENSG00039.7", "1-Mar"]
    genes = write("genes.txt", "\n".join(names))
    found = epibind.contrast(genes, output=tmp_path / "out", **annotated, **FEW)
    assert (len(found.peaks), len(found.background)) == (40, 110)
    assert found.genes.unknown == ["<b>NOPE", "1-Mar"]
    assert is_site(found.motifs[0])
    assert found.sites["offset"].mode().max() in (-55, -56)
    assert (found.sites["offset"].is_in([-55, -56])).sum() == 40
    assert "left out: 2 (&lt;b&gt;NOPE, 1-Mar)" in (tmp_path / "out" / "report.html").read_text()
    as_bed = epibind.contrast(
        found.peaks.table, background=found.background.table, genome=annotated["genome"], **FEW
    )
    assert as_bed.sites["start"].equals(found.sites["start"])


def test_an_expression_table_gives_a_tissues_genes(annotated, write):
    rows = (
        f"Gene{n},{n * 99},{90 if n < 40 else 9},{70 if n < 40 else 8},10,9\n" for n in range(140)
    )
    table = write("tpm.csv", "gene,Length,Liver_1,Liver_2,heart,lung\n" + "".join(rows))
    found = epibind.contrast(table, tissue="liver", **annotated, **FEW)
    assert found.genes.chosen == [f"Gene{n}" for n in range(40)]
    assert len(found.background) == 100
    with pytest.raises(epibind.OptionError, match="Liver_1, Liver_2, heart, lung"):
        epibind.contrast(table, tissue="brain", **annotated)


ANNOTATIONS = {
    "gencode": """##description: x
c|s|gene|11|50|.|+|.|gene_id "g1"; gene_name "Alb";
c|s|transcript|21|50|.|+|.|gene_id "g1"; transcript_id "t1"; gene_name "Alb";
c|s|exon|21|30|.|+|.|gene_id "g1"; transcript_id "t1"; gene_name "Alb";
c|s|gene|61|90|.|-|.|gene_id "g2"; gene_name "Ttr";
""",
    "exons only": """c|s|exon|41|50|.|+|.|gene_id "Alb"; transcript_id "t1";
c|s|exon|11|30|.|+|.|gene_id "Alb"; transcript_id "t1";
c|s|exon|61|70|.|-|.|gene_id "Ttr"; transcript_id "t2";
c|s|exon|81|90|.|-|.|gene_id "Ttr"; transcript_id "t2";
""",
    "gff3": """##gff-version 3
c|s|chromosome|1|99|.|.|.|ID=chromosome:c
c|s|gene|11|50|.|+|.|ID=gene:g1;Name=Alb;gene_id=g1
c|s|mRNA|21|50|.|+|.|ID=transcript:t1;Parent=gene:g1;Name=Alb-201;transcript_id=t1
c|s|exon|21|30|.|+|.|Parent=transcript:t1;Name=e1
###
c|s|ncRNA_gene|61|90|.|-|.|ID=gene:g2;Name=Ttr
##FASTA
>c
ACGT
""",
}


@pytest.mark.parametrize("kind", ANNOTATIONS)
def test_annotations_of_each_kind_give_the_same_genes(write, kind):
    table = read_genes(write("genes", ANNOTATIONS[kind].replace("|", "\t")))
    assert table.select("name", "strand", "tss").rows() == [("Alb", "+", 10), ("Ttr", "-", 89)]
    assert Genes(table).find(["T1", "ttr", "e1"])[0].tolist() == [0, 1]


@pytest.mark.parametrize(
    "text",
    [
        "ALB\r\n\r\nnope\r\nTTR\r\nAPOA1",
        "Liver genes\ngene\nALB\nnope\nTTR\nAPOA1\n",
        "ALB, nope, TTR, APOA1\n",
        "ALB nope\nTTR APOA1\n",
        '"","x"\n"1","ALB"\n"2","nope"\n"3","TTR"\n"4","APOA1"\n',
        "fold;Gene symbol\n1,5;ALB\n2,5;nope\n3;TTR\n4;APOA1\n",
    ],
)
def test_gene_lists_as_people_save_them(write, text):
    names = read_gene_list(write("genes", text), {"ALB", "TTR", "APOA1"})
    assert names == ["ALB", "nope", "TTR", "APOA1"]


@pytest.mark.parametrize(
    "text",
    [
        "#1.2\n2\t2\nName\tDescription\tliver\theart\ne1\tALB\t90.5\t1\ne2\tTTR\t2\t30\n",
        "liver heart\nALB 90.5 1\nTTR 2 30\n",
        "TPM by tissue\n\n;liver;heart\nALB;90,5;1\n;;\nTTR;2;30\n",
        "Gene,Tissue,nTPM\nALB,liver,90.5\nALB,heart,1\nTTR,liver,2\nTTR,heart,30\n",
    ],
)
def test_expression_tables_as_people_save_them(write, text):
    table = read_expression(write("table", text), {"ALB", "TTR"})
    assert table.columns[1:] == ["liver", "heart"]
    assert table.rows() == [("ALB", 90.5, 1), ("TTR", 2, 30)]


def test_levels_and_their_logarithms_choose_the_same_genes():
    levels = np.array([[900, 800, 700], [60, 5, 5], [300, 2, np.nan], [99, 0, 200]])
    for scale in (levels, np.log2(levels + 1)):
        assert Expression(list("abcd"), ["T1", "T10", "T2"], scale).selective("t1", 9, "abcd") == [
            "c",
            "b",
        ]


def test_genes_that_differ_only_in_case_stay_apart():
    genes = Genes(pl.DataFrame({"aliases": [["Dl"], ["dl"], ["Notch"]]}))
    assert [genes.find([name])[0].tolist() for name in ("Dl", "dl", "DL", "NOTCH")] == [
        [0],
        [1],
        [],
        [2],
    ]


def test_a_motif_that_the_second_search_missed_is_still_tested():
    rng = np.random.default_rng(10)
    pair = Pair(*map(Sequences.from_text, (planted(rng, dna(rng, 90, 100)), dna(rng, 90, 100))))
    real, noise = find_matrices(pair, ContrastSettings(width=10, max_motifs=2))
    assert searched_outcome(real, pair, "any").p_value < 1e-10
    assert searched_outcome(noise, real.erased_from(pair), "any").p_value > 0.1


def test_simple_repeats_do_not_hide_a_motif():
    rng = np.random.default_rng(11)
    texts = planted(rng, planted(rng, dna(rng, 200, 300, 0.33), "A" * 22), "TA" * 11)
    texts[:60] = planted(rng, texts[:60])
    assert is_site(epibind.contrast(regions(texts), **FEW).motifs[0])


def test_a_richer_foreground_gives_its_own_motif_and_no_run_of_gc():
    rng = np.random.default_rng(12)
    ours, theirs = (
        [dna(rng, 1, 300, gc)[0] for gc in rng.normal(mean, 0.06, count)]
        for mean, count in ((0.62, 200), (0.48, 900))
    )
    ours[:40] = planted(rng, ours[:40])
    options = FEW | {"max_motifs": 2, "library": "jaspar:MAF::NFE2,SP1,KLF4"}
    found = epibind.contrast(regions(ours), background=regions(theirs), **options)
    assert is_site(found.motifs[0])
    assert found.table["significant"].to_list() == [True, False]
    assert found.enriched_known["name"].to_list() == ["MAF::NFE2"]


def test_a_chromosome_is_no_sequence_of_a_set(write):
    with pytest.raises(epibind.InputError, match="genome"):
        epibind.contrast(write("long.fa", fasta(["ACGT" * 300_000])))


def test_real_promoters(real_data):
    tata = real_data / "promoters" / "EPD_human_TATA_300bp.txt.gz"
    others = real_data / "promoters" / "dme_example_bg.fa.gz"
    found = epibind.contrast(tata, background=others, width=10, max_motifs=1)
    assert found.findings[0].significant
    assert found.motifs[0].name == found.known["name"][0] == "TBP"
    whole = found.background
    halves = [whole.take(np.arange(first, len(whole), 2)) for first in (0, 1)]
    found = epibind.contrast(halves[0], background=halves[1], **FEW | {"max_motifs": 3})
    assert not found.table["significant"].any()


def test_each_option_reaches_the_analysis(annotated):
    genes = [f"Gene{number}" for number in range(40)]
    found = epibind.contrast(
        genes,
        upstream=80,
        downstream=20,
        both_directions=True,
        exhaustive=True,
        p_value=1e-200,
        **annotated,
        **FEW | {"width": 7},
    )
    assert set(found.peaks.sequences.lengths) == {100}
    assert (len(found.reverse.peaks), found.exhaustive) == (110, True)
    assert not found.findings[0].significant
    twice = regions(planted(np.random.default_rng(13), dna(np.random.default_rng(13), 30, 80)) * 2)
    runs = [epibind.contrast(twice, keep_duplicates=True, seed=seed, **FEW) for seed in (0, 1)]
    assert len(runs[0].peaks) == 60
    assert runs[0].table["score"][0] != runs[1].table["score"][0]
