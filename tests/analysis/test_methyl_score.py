import json
import statistics
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import fasta, random_dna

import epibind
from epibind import GenomeMismatch, InputError
from epibind.analysis.simulate.cell_type import simulate_cell_type
from epibind.formats.calls import write_bismark
from epibind.formats.factor_classes import read_classes
from epibind.formats.fasta import write_genome
from epibind.formats.manifest import read_manifest
from epibind.formats.matrix import MatrixFile
from epibind.genome.cpgs import CpGs, CpGTable
from epibind.genome.intervals import overlaps_any
from epibind.genome.methylome import Methylome
from epibind.stats.curves import Curve
from epibind.stats.delong import auroc_difference

TEXT = "".join(random_dna(np.random.default_rng(at), 48, "ACT") + "CG" for at in range(40))
PLACES = [48, 98, 148]
SITES = pl.DataFrame({"chrom": "chr1", "start": [40, 99, 140, 190], "end": [49, 110, 150, 195]})
ILLUMINA = """Illumina, Inc.,,,,
[Heading],,,,
Loci Count ,4,,,
[Assay],,,,
IlmnID,Name,Genome_Build,CHR,MAPINFO,UCSC_RefGene_Group,Relation_to_UCSC_CpG_Island,CHR_hg38,Start_hg38
cg01,cg01,37,1,49,TSS200;Body,Island,chr1,55
cg02,cg02,37,1,99,5'UTR,N_Shore,chr1,105
cg03,cg03,37,1,149,,,chr1,155
cg04,cg04,37,,,,,,
ch.1.5R,ch.1.5R,37,1,42,,,,
[Controls],,,,
34648333,STAINING,Blue,Biotin (Bkg),x,,
"""
EPIC_V2 = """IlmnID,Name,CHR,MAPINFO
cg01_TC11,cg01,chr1,49
cg01_BC21,cg01,chr1,49
cg02_TC11,cg02,chr1,99
cg03_TC11,cg03,chr1,149
cg09_TC11,cg09,chr0,0
"""
ZHOU = """CpG_chrm\tCpG_beg\tCpG_end\tProbe_ID
chr1\t48\t50\tcg01
chr1\t98\t100\tcg02
chr1\t148\t150\tcg03
NA\tNA\tNA\tcg04
"""
BETAS = "ID_REF,s1,s1 Detection Pval,s2\ncg01,0.2,0.001,0.9\ncg02,0.5,0,0.9\ncg03,NA,0.3,0.9\nch.1.5R,0.1,0,0.1\n"


@pytest.fixture
def genome(write):
    return write("genome.fa", fasta([("chr1", TEXT)]))


@given(
    st.integers(0, 999),
    st.sampled_from(["mean", "median", "min", "max"]),
    st.integers(0, 30),
    st.sampled_from([None, "a", "b", "intergenic"]),
)
def test_both_equations_equal_brute_force(seed, statistic, window, label):
    rng = np.random.default_rng(seed)
    cpgs = CpGs(
        2 * np.sort(rng.choice(150, 50, replace=False)).astype("i4"),
        rng.random(50, "f4"),
        rng.integers(5, 20, 50),
    )
    starts = rng.integers(0, 320, 30)
    sites = pl.DataFrame(
        {
            "chrom": rng.choice(["chr1", "1", "2"], 30),
            "start": starts,
            "end": starts + rng.integers(1, 15, 30),
        }
    )
    regions = pl.DataFrame(
        {"chrom": "1", "start": [50, 100, 250], "end": [150, 200, 270], "name": ["A", "B", "A"]}
    )
    methylome = Methylome(CpGTable.of({"chr1": cpgs}), 0.5)
    table = epibind.methyl_score(
        sites,
        methylation=methylome,
        window=window,
        statistic=statistic,
        annotation=label,
        gene_regions=regions,
    )
    combine = {"mean": statistics.mean, "median": statistics.median, "min": min, "max": max}[
        statistic
    ]
    assert table[:, :3].equals(sites)
    for chrom, start, end, count, score in table[
        "chrom", "start", "end", "n_cpgs", "methyl_score"
    ].rows():
        levels = [
            float(level)
            for at, level, depth in zip(*cpgs, strict=True)
            for own in [
                next(
                    (name.lower() for _, a, b, name in regions.rows() if a <= at < b), "intergenic"
                )
            ]
            if chrom != "2"
            and depth >= 10
            and at < end + window
            and at + 2 > start - window
            and label in (None, own)
        ]
        assert (count, score) == (
            len(levels),
            pytest.approx(1 - combine(levels), abs=1e-6) if levels else None,
        )


def test_shores_and_shelves_follow_from_islands():
    cpgs = CpGs(
        np.array([5000, 7000, 9000, 9200], "i4"), np.array([0.1, 0.2, 0.3, 0.4], "f4"), None
    )
    site, island = (
        pl.DataFrame({"chrom": ["1"], "start": [a], "end": [b]})
        for a, b in ((0, 10_000), (4900, 5100))
    )
    for label, expected in zip(
        ("Island", "shore", "shelf", "Open Sea"), (0.9, 0.8, 0.7, 0.6), strict=True
    ):
        table = epibind.methyl_score(
            site,
            methylation=Methylome(CpGTable.of({"1": cpgs}), 0.5),
            annotation=label,
            islands=island,
        )
        assert table["methyl_score"].to_list() == [expected]


@pytest.mark.parametrize(
    ("manifest", "matrix"),
    [
        (ILLUMINA, BETAS),
        (ZHOU, BETAS.replace(",", ";").replace("0.", "0,")),
        (ZHOU, '"s1"\t"s2"\n"cg01"\t-2\t1\n"cg02"\t0\t1\n"cg03"\tNaN\t3\n'),
        (
            ZHOU,
            '!Series_title\t"x"\n\n!series_matrix_table_begin\n"ID_REF"\t"s1"\n"cg01"\t0.2\n"cg02"\t0.5\n"cg03"\tnull\n!series_matrix_table_end\n',
        ),
        (ZHOU, "Betas, in percent\n,ID_REF,1,S1\n0,CG01,5,20\n1,cg02,5,50\n2,cg03,5,\n"),
        (EPIC_V2, "probe,s1\ncg01_TC11,0.1\ncg01_BC21,0.3\ncg02_TC11,0.5\ncg03_BC11,0.7\n"),
        (EPIC_V2, BETAS),
    ],
)
def test_forms_of_manifest_and_matrix(manifest, matrix, write, genome):
    for given_genome in (genome, None):
        table = epibind.methyl_score(
            SITES,
            methylation=write("m", matrix),
            manifest=write("manifest", manifest),
            sample="s1",
            genome=given_genome,
        )
        assert table["n_cpgs", "methyl_score"].rows() == [(1, 0.8), (1, 0.5), (0, None), (0, None)]


def test_a_manifest_without_names_takes_them_from_its_ordering(write):
    write("MSA.ordering.tsv", "Probe_ID\tM\tU\nctl_1\t1\t2\ncg02\t3\t4\n")
    path = write(
        "MSA.hg38.coord.tsv", "CpG_chrm\tCpG_beg\tstrand\tmapQ\nNA\tNA\t*\t0\nchr1\t98\t+\t60\n"
    )
    assert next(iter(read_manifest(path).builds.values())).rows() == [("cg02", "chr1", 98)]


def test_the_manifests_annotations_and_its_other_build(write, genome):
    options = {
        "methylation": write("m.csv", BETAS),
        "manifest": write("manifest.csv", ILLUMINA),
        "sample": "s2",
    }
    for label, counts in {
        "tss200": [1, 0, 0, 0],
        "5'UTR": [0, 1, 0, 0],
        "shore": [0, 1, 0, 0],
        "open_sea": [0, 0, 1, 0],
    }.items():
        assert (
            epibind.methyl_score(SITES, annotation=label, **options)["n_cpgs"].to_list() == counts
        )
    shifted = SITES.with_columns(pl.col("start", "end") + 7)
    table = epibind.methyl_score(
        shifted, genome=write("hg38.fa", fasta([("chr1", "A" * 7 + TEXT)])), **options
    )
    assert table["n_cpgs"].to_list() == [1, 1, 1, 0]
    with pytest.raises(GenomeMismatch, match=r"build 37.* different builds"):
        epibind.methyl_score(
            SITES, genome=write("other.fa", fasta([("chr1", "A" * 20 + TEXT)])), **options
        )


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ("id,s1\ncg77,0.5\n", "manifest for another array"),
        ("id,s1\ncg01,5321\ncg02,100\n", "neither betas nor M-values"),
        ("id,s1,s2,s3\ncg01,0.1,0.2,0.3\ncg02,0.1", "line 3: the last row is cut short"),
        ("id,s1\ncg01,0.1\ncg02,0.1\ncg03,high\n", "line 4: column 2"),
        ("id,a,b\ncg01,0.1,0.2\n", "Choose one of its samples"),
        (
            '!Series_title\t"x"\n!series_matrix_table_begin\n"ID_REF"\t"GSM1"\n!series_matrix_table_end\n',
            "table empty",
        ),
    ],
)
def test_a_bad_matrix_is_explained(matrix, message, write):
    with pytest.raises(InputError, match=message):
        epibind.methyl_score(
            SITES,
            methylation=write("m", matrix),
            manifest=write("z", ZHOU),
            sample="s3" if "s3" in matrix else None,
        )


def test_without_a_genome_calls_are_read_only_where_they_are_unambiguous(write, genome, run):
    def cov(*positions):
        return write("c.cov", "".join(f"chr1\t{at + 1}\t{at + 1}\t50\t5\t5\n" for at in positions))

    assert epibind.methyl_score(SITES, methylation=cov(48, 98))["n_cpgs"].to_list() == [1, 1, 0, 0]
    assert epibind.load_methylome(cov(48, 49, 98, 99)).table["position", "depth"].rows() == [
        (48, 20),
        (98, 20),
    ]
    with pytest.raises(InputError, match="Give a --genome"):
        epibind.methyl_score(SITES, methylation=cov(48, 49, 99))
    with pytest.raises(InputError, match="from 0 or from 1"):
        epibind.methyl_score(SITES, methylation=write("c.cov", "chr1\t49\t50\t50\t5\t5\n"))
    sites = write("s.bed", "chr1\t40\t49\tx\t3.5\t-\nchr1\t60\t70\ty\t1\t+\n")
    status, output, _ = run(
        "methyl-score", sites, "--methylation", cov(48, 49, 99), "--genome", genome
    )
    assert (status, output.splitlines()[1:]) == (
        0,
        ["chr1\t40\t49\tx\t3.5\t-\t1\t0.5", "chr1\t60\t70\ty\t1.0\t+\t0\t"],
    )
    assert (
        "none of its contigs"
        in run("methyl-score", write("z.bed", "z\t1\t9\n"), "--methylation", cov(48))[2]
    )


def test_delong_is_calibrated_and_equals_the_difference_of_areas():
    rng, labels, p_values = np.random.default_rng(0), np.arange(200) < 50, []
    for _ in range(400):
        first, second = (labels + rng.normal(size=200) + rng.normal(size=(2, 200))).round(1)
        gain = auroc_difference(first, second, labels)
        p_values.append(gain.p_value)
    areas = [Curve.of(scores[labels], scores[~labels]).auroc for scores in (first, second)]
    assert gain.value == pytest.approx(areas[0] - areas[1])
    assert 0.02 < np.mean(np.array(p_values) < 0.05) < 0.08


def cell_files_for(folder, name, **options):
    cell = simulate_cell_type(sites=1500, closed_binding=1, **options)
    write_bismark(cell.calls, folder / f"{name}.cov")
    cell.peaks[:, :3].write_csv(folder / f"{name}.bed")
    return cell


def test_the_trained_score_learns_a_preference_for_methylation_and_carries_over(tmp_path):
    first, second = (
        cell_files_for(tmp_path, seed, effect="promotes", seed=seed) for seed in (0, 1)
    )
    sites = epibind.scan("jaspar:CREB1", genome=first.genome).table.filter(strand="+")
    result = epibind.methyl_score_benchmark(
        sites,
        peaks=first.peaks,
        methylation=tmp_path / "0.cov",
        genome=first.genome,
        output=tmp_path / "out",
    )
    areas = dict(result.areas.filter(analysis="overall")["predictor", "auroc"].rows())
    assert areas["wgbs"] < 0.25
    assert areas["trained_wgbs"] > 0.8
    assert result.areas.filter(analysis="window")["sites"].n_unique() == 1
    assert "more methylated ones" in (tmp_path / "out" / "report.html").read_text()

    options = {
        "methylation": tmp_path / "1.cov",
        "genome": first.genome,
        "model": tmp_path / "out" / "model.json",
    }
    probability = epibind.methyl_score(sites, **options)["probability"].to_numpy()
    bound = overlaps_any(sites, second.peaks)
    assert Curve.of(probability[bound], probability[~bound]).auroc > 0.8
    assert probability.mean() == pytest.approx(bound.mean(), abs=0.04)
    with pytest.raises(InputError, match="motif that the model knows"):
        epibind.methyl_score(sites.with_columns(name=pl.lit("CTCF")), **options)


@pytest.mark.slow
def test_a_sheet_compares_cell_types_platforms_annotations_and_classes(tmp_path, write, run):
    cells = [cell_files_for(tmp_path, seed, seed=seed) for seed in range(3)]
    tables = [
        epibind.methylome(tmp_path / f"{seed}.cov", genome=cells[0].genome).table
        for seed in range(3)
    ]
    probes = tables[0].select("position", probe=pl.format("cg{}", "position"))
    probes.select("probe", chr=pl.lit("1"), pos=pl.col("position") + 1).write_csv(
        tmp_path / "manifest.csv"
    )
    for seed, table in enumerate(tables):
        probes = probes.join(
            table.select("position", pl.col("level").alias(f"c{seed}")), "position", "left"
        )
    probes.drop("position").write_parquet(tmp_path / "betas.parquet")
    write_genome(cells[0].genome, tmp_path / "genome.fa")
    epibind.scan("jaspar:CREB1,CTCF", genome=cells[0].genome, output=tmp_path / "sites.parquet")
    rows = "".join(f"CREB1,c{seed},{seed}.bed,{seed}.cov,betas.parquet\n" for seed in range(3))
    status, _, message = run(
        *("methyl-score", "benchmark", tmp_path / "sites.parquet", "-o", tmp_path / "out"),
        *("--sheet", write("sheet.csv", "factor,condition,peaks,methylation,array\n" + rows)),
        *("--genome", tmp_path / "genome.fa", "--manifest", tmp_path / "manifest.csv"),
        *(
            "--islands",
            write("islands.bed", "chr1\t0\t500000\n"),
            "--classes",
            write("classes.tsv", "Creb1\t\tMethylMinus\n"),
        ),
    )
    assert status == 0, message
    areas, agreement = (
        pl.read_csv(tmp_path / "out" / name, separator="\t")
        for name in ("auroc.tsv", "agreement.tsv")
    )
    assert (
        areas.filter(analysis="annotation", subset="island", predictor="array")["auroc"].min() > 0.8
    )
    assert set(areas["class"]) == {"MethylMinus"}
    assert agreement["correlation"].min() > 0.999
    tests = json.loads((tmp_path / "out" / "summary.json").read_text())["tests"]
    assert (
        next(t for t in tests if t["test"] == "paired t" and t["predictor"] == "wgbs")["p_value"]
        < 0.01
    )
    assert (tmp_path / "out" / "model_array.json").exists()


def test_real_array_files(real_data):
    folder = real_data / "formats" / "methylation"
    (probes,) = read_manifest(folder / "HM450_manifest_excerpt.csv.gz").builds.values()
    assert probes.row(0) == ("cg00035864", "Y", 8553008)
    for name, first in {
        "GSE111165_betas_excerpt.csv.gz": 0.6923418,
        "GSE158089_series_matrix_excerpt.txt.gz": 0.7996437,
    }.items():
        matrix = MatrixFile.open(folder / name)
        names, values = next(matrix.batches(matrix.samples))
        assert (names[0], values[0, 0]) == ("cg00000029", pytest.approx(first))
        assert not any("Detection" in sample for sample in matrix.samples)
    assert (
        read_classes(real_data / "motifs" / "Yin2017_methylSELEX_calls.tsv.gz")["CEBPB"]
        == "MethylPlus"
    )


@pytest.mark.parametrize(
    ("factor", "motif", "expected"),
    [("CTCF", "MA0139.2", 0.842), ("CEBPB", "MA0466.4", 0.565), ("MAFK", "MA0496.4", 0.814)],
)
def test_real_imr90(factor, motif, expected, real_data):
    hg19 = real_data / "hg19"
    covered = pl.DataFrame({"chrom": ["chr22"], "start": [23_641_221], "end": [38_469_989]})
    sites = epibind.scan(
        f"jaspar:{motif}", genome=hg19 / "chr22_partial.fa.gz", regions=covered
    ).table
    peaks = hg19 / "peaks" / f"IMR-90.{factor}.conservative.narrowPeak.gz"
    result = epibind.methyl_score_benchmark(
        sites, peaks=peaks, methylation=hg19 / "IMR90_WGBS_chr22_part.cov.gz", window=100
    )
    areas = dict(result.areas.filter(analysis="overall")["predictor", "auroc"].rows())
    assert areas["wgbs"] == pytest.approx(expected, abs=0.02)
    assert areas["trained_wgbs"] >= max(areas["wgbs"], areas["motif"])


def test_a_trained_score_of_format_version_1_still_opens(write):
    """Far from any CpG, every level is the prior 0.7, and every density is 0."""
    sites = pl.DataFrame(
        {"chrom": "chr1", "start": [9000], "end": 9010, "name": "CTCF", "score": 12.0}
    )
    calls = write("calls.cov", "chr1\t11\t11\t50\t10\t10\nchr1\t12\t12\t50\t10\t10\n")
    model = Path(__file__).parents[1] / "stored" / "methyl-score-1.json"
    (probability,) = epibind.methyl_score(sites, methylation=calls, model=model)["probability"]
    assert probability == pytest.approx(1 / (1 + np.exp(2 - 0.25 * 12 + 3 * 0.7)), abs=1e-4)
