from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.special import expit, logit

import epibind
from epibind.commands.shared.outputs import conclusion_of
from epibind.formats.fasta import write_genome
from epibind.genome.alphabet import cpg_starts
from epibind.genome.source import MemoryGenome
from epibind.stats.design import Design
from epibind.stats.linear import LinearContrast, q_values

SAMPLES = [f"s{number}" for number in range(60)]
CASES = np.arange(60) % 2
MOTIFS = epibind.load_motifs("jaspar:CTCF") + epibind.load_motifs("jaspar:vertebrates")[5::11]


@dataclass
class Cohort:
    folder: Path
    genome: MemoryGenome
    probes: pl.DataFrame
    sites: pl.DataFrame
    baseline: np.ndarray

    def near(self, label):
        own = self.sites.filter(name=label)
        at, chrom = (
            self.probes["position"].to_numpy()[:, None],
            self.probes["chrom"].to_numpy()[:, None],
        )
        return (
            (chrom == own["chrom"].to_numpy())
            & (at < own["end"].to_numpy() + 100)
            & (at + 2 > own["start"].to_numpy() - 100)
        )

    def betas(self, seed=0, shift=0):
        """With noise, and a shift of each sample as a whole."""
        rng = np.random.default_rng(seed)
        return expit(
            self.baseline[:, None]
            + rng.normal(0, 0.3, (len(self.probes), 60))
            + rng.normal(0, 0.1, 60)
            + shift
        )

    def matrix(self, values, name="betas.parquet", columns=SAMPLES):
        table = self.probes["probe"].to_frame().hstack(pl.DataFrame(values, columns, orient="row"))
        (table.write_parquet if name.endswith("parquet") else table.write_csv)(self.folder / name)
        return self.folder / name

    def run(self, values, design="group", labels=CASES, covariates=None, motifs=MOTIFS, **options):
        sheet = pl.DataFrame(
            {"sample": SAMPLES, "group": np.where(labels, "case", "control")} | (covariates or {})
        )
        options |= {"genome": self.genome, "manifest": self.folder / "manifest.csv"}
        return epibind.activity(
            motifs, self.matrix(values), samples=sheet, design=design, **options
        )


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    """GC-rich stretches are unmethylated, so factors differ in their baseline, as real ones do."""
    rng, folder, contigs, tables = (
        np.random.default_rng(0),
        tmp_path_factory.mktemp("cohort"),
        {},
        [],
    )
    for chrom, size in (("chr1", 1500), ("chrX", 100)):
        gc = np.repeat(rng.uniform(0.3, 0.7, size), 1000)
        contigs[chrom] = np.where(
            rng.random(len(gc)) < gc, rng.choice([1, 2], len(gc)), rng.choice([0, 3], len(gc))
        ).astype("u1")
        at = np.sort(
            rng.choice(np.flatnonzero(cpg_starts(contigs[chrom])), 5 * size, replace=False)
        )
        tables.append(pl.DataFrame({"chrom": chrom, "position": at, "gc": gc[at]}))
    probes = pl.concat(tables).with_columns(probe=pl.format("cg{}", pl.int_range(pl.len())))
    probes.select("probe", "chrom", pos=pl.col("position") + 1).write_csv(folder / "manifest.csv")
    genome = MemoryGenome(contigs)
    baseline = 14 * (0.52 - probes["gc"].to_numpy()) + rng.normal(0, 1, len(probes))
    return Cohort(folder, genome, probes, epibind.scan(MOTIFS, genome=genome).table, baseline)


def significant(result):
    return result.tests.filter(pl.col("q_value") <= 0.05)


def test_contrasts_and_q_values_equal_textbook_ones():
    rng = np.random.default_rng(0)
    design, responses = np.column_stack([np.ones(20), rng.random((20, 3))]), rng.random((5, 20))
    weights, residuals, *_ = np.linalg.lstsq(design, responses.T)
    redundant = np.column_stack([design[:, :3], 1 - design[:, 1]])
    effects, variances = LinearContrast("x", design[:, 3], redundant).fit(responses)
    np.testing.assert_allclose(effects, weights[3])
    np.testing.assert_allclose(variances, residuals / 16 * np.linalg.inv(design.T @ design)[3, 3])
    p_values = rng.random(30) ** 3
    np.testing.assert_allclose(q_values(p_values), stats.false_discovery_control(p_values))


def test_which_term_is_tested():
    sheet = pl.DataFrame(
        {
            "sample": list("abcdef"),
            "age": ["3", "4,5", "9", "2", "7", None],
            "group": ["b", "Normal", "normal", "B", "b", "b"],
        }
    )
    named = {"~ Age + group": "b vs Normal", "age ~ group": "age", "age": "age"}
    assert {formula: Design.of(sheet, formula).contrasts()[0].name for formula in named} == named
    with pytest.raises(epibind.OptionError, match="age, group"):
        Design.of(sheet, "group * age")
    with pytest.raises(epibind.InputError, match="covariates determine it"):
        Design.of(sheet.with_columns(batch=pl.col("group")), "group + batch").contrasts()


def test_activity_and_edges_equal_brute_force(cohort, tmp_path, write):
    betas, motif = cohort.betas(), MOTIFS[0]
    values = logit(betas) / np.log(2)
    masked = np.arange(len(betas)) % 7 == 0
    kept = ~masked & (cohort.probes["chrom"] == "chr1").to_numpy()
    values[1::7, 3] = np.nan
    betas[1::7, 3] = np.delete(betas[1::7], 3, axis=1).mean(axis=1)
    result = epibind.activity(
        MOTIFS[:3],
        cohort.matrix(values, "m.csv"),
        genome=cohort.genome,
        manifest=cohort.folder / "manifest.csv",
        mask=write("mask.txt", "\n".join(cohort.probes["probe"].filter(masked))),
        tss=write(
            "tss.bed",
            "chr1\t200000\t200001\tA\t0\t+\nchr1\t0\t250001\tA\t0\t-\nchr1\t900000\t900001\t.\t0\t+\n",
        ),
        promoter=60_000,
        output=tmp_path / "out",
    )
    near, starts = (
        cohort.near(motif.label)[kept].T,
        cohort.sites.filter(name=motif.label)["start"].to_numpy(),
    )
    scores = 1 - near @ betas[kept] / np.maximum(near.sum(axis=1), 1)[:, None]
    np.testing.assert_allclose(
        result.activity.row(0)[1:], scores[near.any(axis=1)].mean(axis=0), atol=2e-6
    )
    assert result.left_out.keys() == {"masked", "on sex chromosomes"}
    edges = pl.read_parquet(tmp_path / "out" / "edges.parquet").filter(motif=motif.label)
    in_promoter = near.any(axis=1) & (starts >= 140_000) & (starts <= 310_000)
    assert edges["gene"].to_list() == ["A", "chr1:900000"]
    np.testing.assert_allclose(
        edges.row(0)[2:], [in_promoter.sum(), *scores[in_promoter].mean(axis=0)], atol=2e-6
    )


def test_a_planted_factor_ranks_first_and_alone(cohort, tmp_path):
    planted = np.outer(cohort.near(MOTIFS[0].label).any(axis=1), CASES)
    result = cohort.run(cohort.betas(shift=-0.8 * planted + 0.4 * CASES), output=tmp_path / "out")
    assert significant(result)["motif", "contrast"].rows() == [(MOTIFS[0].label, "case vs control")]
    assert result.tests["effect"][0] > 0.05
    assert "less methylated in case vs control" in (tmp_path / "out" / "report.html").read_text()


def test_a_cohort_without_a_testable_motif_says_so(cohort, write):
    near = np.flatnonzero(cohort.near(MOTIFS[0].label).any(axis=1))
    mask = write("mask", "\n".join(cohort.probes["probe"].gather(near[2:])))
    result = cohort.run(cohort.betas(), motifs=MOTIFS[:1], mask=mask)
    assert (len(result.tests), result.motifs["sites"][0] > 0) == (0, True)
    assert conclusion_of(result).headline.startswith("Cannot tell")


def test_each_option_reaches_the_analysis(cohort, write):
    def sites(**options):
        return cohort.run(cohort.betas(), motifs=MOTIFS[:1], **options).motifs["sites"][0]

    mask = write("mask", "\n".join(cohort.probes["probe"][::2]))
    assert max(sites(window=10), sites(p_value=1e-5), sites(mask=mask)) < sites()


def test_a_trait_with_a_covariate(cohort):
    age = np.random.default_rng(1).uniform(20, 80, 60)
    first, second = (cohort.near(motif.label).any(axis=1) for motif in MOTIFS[:2])
    result = cohort.run(
        cohort.betas(shift=0.01 * np.outer(first, age) + np.outer(second, CASES)),
        "age ~ group",
        covariates={"age": age},
    )
    assert significant(result)["motif"].to_list() == [MOTIFS[0].label]
    assert result.tests["effect"][0] < 0


@pytest.mark.slow
def test_permuted_labels_and_global_shifts_give_no_factor(cohort):
    rng = np.random.default_rng(2)
    planted = cohort.betas(shift=np.outer(cohort.near(MOTIFS[0].label).any(axis=1), CASES))
    assert (
        sum(
            len(significant(cohort.run(planted, labels=rng.permutation(CASES)))) > 0
            for _ in range(10)
        )
        <= 1
    )
    alarms = 0
    for seed in range(7):
        scattered = np.outer(rng.normal(0.5, 0.4, len(cohort.probes)), CASES)
        for values in (
            cohort.betas(seed, shift=0.6 * CASES),
            cohort.betas(seed) * (1 - 0.1 * CASES),
            cohort.betas(seed, shift=scattered),
        ):
            result = cohort.run(values)
            assert result.tests["activity_change"].abs().min() > 0.01
            alarms += len(significant(result)) > 0
    assert alarms <= 2  # one run in ten


def test_cell_composition_is_adjusted_for_by_fractions_or_a_reference(cohort):
    rng = np.random.default_rng(3)
    own = np.column_stack([cohort.near(motif.label).any(axis=1) for motif in MOTIFS[:3]])
    pure = expit(cohort.baseline[:, None] - 3 * own + rng.normal(0, 0.7, own.shape))
    fractions = np.array([rng.dirichlet([8 + 8 * case, 8, 5]) for case in CASES])
    betas = (pure @ fractions.T + rng.normal(0, 0.02, (len(pure), 60))).clip(0, 1)
    assert MOTIFS[0].label in significant(cohort.run(betas))["motif"]
    given = cohort.run(
        betas, "group + a + b + c", covariates=dict(zip("abc", fractions.T, strict=True))
    )
    estimated = cohort.run(betas, reference=cohort.matrix(pure, "reference.csv", list("abc")))
    assert len(significant(given)) == len(significant(estimated)) == 0
    np.testing.assert_allclose(estimated.fractions.to_numpy(), fractions, atol=0.02)


def test_the_command_takes_rows_named_by_place_and_keeps_names_as_text(
    cohort, run, write, tmp_path
):
    write_genome(cohort.genome, tmp_path / "genome.fa")
    places = cohort.probes.select(pl.format("{}:{}", "chrom", pl.col("position") + 1))
    places.hstack(pl.DataFrame(cohort.betas()[:, :2], ["=cmd()", "<b>"], orient="row")).write_csv(
        tmp_path / "m.csv"
    )
    arguments = (
        "activity",
        "jaspar:CTCF,SP1",
        tmp_path / "m.csv",
        "--genome",
        tmp_path / "genome.fa",
        "-o",
        tmp_path / "out",
    )
    assert run(*arguments)[0] == 0
    assert (tmp_path / "out" / "activity.tsv").read_text().startswith("motif\t'=cmd()\t<b>\n")
    assert (
        "not columns of the matrix"
        in run(*arguments, "--samples", write("s.csv", "sample,group\nx,a\n"))[2]
    )
    assert "another array" in run(*arguments, "--manifest", cohort.folder / "manifest.csv")[2]
