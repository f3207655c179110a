from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import epibind
from epibind.analysis.methylation.binding import MethylationAnalysis
from epibind.analysis.simulate.methylation import cpg_levels
from epibind.commands.discover import methylation_text
from epibind.commands.discover.methylation_report import methylation_figures
from epibind.genome.alphabet import PLAIN, M, cpg_starts, reverse_complement
from epibind.genome.cpgs import CpGs, CpGTable
from epibind.genome.methylome import MethylatedGenome, Methylome
from epibind.genome.regions import Regions
from epibind.genome.signal import Steps
from epibind.genome.source import MemoryGenome
from epibind.motifs.motif import Motif

ONE_CPG, TWO_CPGS, NO_CPG = "ATGACGTCAT", "TACGTTAACCGGAT", "ATGATTCCAAT"
COPIES, SPACING = 3000, 400


class World:
    """Copies of a word on either strand, under a methylome whose true levels are known."""

    def __init__(self, word, seed=0):
        self.word, self.rng = word, np.random.default_rng(seed)
        self.letters = self.rng.integers(4, size=COPIES * SPACING).astype(np.uint8)
        self.starts = np.arange(COPIES) * SPACING + SPACING // 2
        flipped, codes = self.rng.random((COPIES, 1)) < 0.5, PLAIN.encode(word)
        planted = np.where(flipped, reverse_complement(codes), codes)
        self.letters[self.starts[:, None] + np.arange(len(word))] = planted
        self.cpgs = np.flatnonzero(cpg_starts(self.letters))
        self.is_open = self.rng.random(COPIES) < 0.4
        self.levels = cpg_levels(self.cpgs, self.is_open[self.cpgs // SPACING], self.rng)
        offsets = np.flatnonzero(cpg_starts(codes))
        places = self.starts[:, None] + np.where(flipped, len(word) - 2 - offsets, offsets)
        self.site = self.levels[np.searchsorted(self.cpgs, places)]
        self.distance = np.abs(self.cpgs % SPACING - SPACING // 2 - len(word) // 2)

    def bind(self, chance):
        self.bound = self.rng.random(COPIES) < chance
        return self

    def peaks(self, depth=20, measured=slice(None)):
        levels = (self.rng.binomial(depth, self.levels) / depth).astype(np.float32)
        cpgs = self.cpgs.astype(np.int32), levels, np.full(len(levels), depth, np.int32)
        methylome = Methylome(CpGTable.of({"c": CpGs(*(column[measured] for column in cpgs))}), 0.5)
        genome = MethylatedGenome(MemoryGenome({"c": self.letters}), methylome)
        starts = self.starts[self.bound] - 45
        windows = pl.DataFrame({"chrom": "c", "start": starts, "end": starts + 100})
        return Regions.from_windows(windows, genome)

    def measure(self, peaks=None, **options):
        motif = Motif.from_counts("m", "m", 1000 * np.eye(4)[PLAIN.encode(self.word)])
        return MethylationAnalysis(peaks or self.peaks(), **options).measure(motif)


def slopes(effect):
    return np.diff(effect.motif.cpg_bits.table)[:, 0]


def as_fasta(peaks):
    sequences = replace(peaks.sequences, level_codes=None)
    return Regions.from_sequences(sequences, [str(row) for row in range(len(peaks))])


@pytest.mark.parametrize(("bits", "verdict"), [(-4, "inhibits"), (3, "promotes")])
def test_the_planted_effect_is_recovered_in_size_despite_the_region(bits, verdict):
    world = World(ONE_CPG)
    logits = np.log(2) * bits * (world.site[:, 0] - 0.5) + 1.5 * world.is_open - 1.2
    effect = world.bind(expit(logits)).measure()
    row = effect.table.filter(position=4).row(0, named=True)
    assert effect.verdict == verdict
    assert row["own"] == pytest.approx(bits, abs=0.9)
    assert row["total_high"] < row["own"]
    assert slopes(effect)[4] == pytest.approx(row["own"], rel=0.05)
    assert row["bound"] == world.bound.sum()
    assert row["bound_level"] == pytest.approx(world.site[world.bound].mean(), abs=0.01)
    assert methylation_text.headline(effect) == f"Methylation at position 4 {verdict} binding"


def test_opposite_effects_are_placed_rightly_on_both_strands():
    world = World(TWO_CPGS)
    effect = world.bind((1 - world.site[:, 0]) * world.site[:, 1]).measure()
    assert effect.verdict == "mixed"
    assert slopes(effect)[2] < -2 < 2 < slopes(effect)[9]
    assert "inhibits binding at position 2, and promotes it at position 9" in (
        methylation_text.headline(effect)
    )


def test_a_neutral_cpg_is_not_blamed_for_its_partner():
    world = World(TWO_CPGS)
    effect = world.bind(0.7 * (1 - world.site[:, 1])).measure()
    assert effect.table.filter(verdict="inhibits")["position"].to_list() == [9]
    shares = effect.bound_by_level
    assert shares["share"].to_numpy() == pytest.approx(0.7 * (1 - shares["level"]), abs=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_a_factor_that_demethylates_or_seeks_open_regions_is_given_no_cause(seed):
    world = World(ONE_CPG, seed)
    assert world.bind(0.5 * world.is_open).measure().verdict in ("none", "avoids")
    world.bind(0.3)
    lost = 0.8 * np.exp(-((world.distance / 50) ** 2) / 2) * world.bound[world.cpgs // SPACING]
    world.levels *= 1 - lost
    effect = world.measure()
    assert effect.verdict == "avoids"
    bound, unbound = ([levels.mean() for levels in group] for group in effect.by_distance)
    assert bound[:4] == sorted(bound[:4])
    assert bound[0] < 0.3 * unbound[0]
    assert bound[-1] > 0.9 * unbound[-1]


def test_unmeasured_cpgs_never_count_as_unmethylated():
    world = World(ONE_CPG).bind(0.4)
    hidden = world.bound & (np.arange(COPIES) % 3 > 0)
    effect = world.measure(world.peaks(measured=~hidden[world.cpgs // SPACING]))
    assert effect.verdict == "none"
    assert not slopes(effect).any()
    assert effect.measured_peaks == (world.bound & ~hidden).sum()


@pytest.mark.parametrize(("share", "depth"), [(0.7, 1), (0.03, 20), (0.01, 20)])
def test_a_blocked_factor_never_reads_none_for_want_of_data(share, depth):
    world = World(ONE_CPG)
    world.bind(share * (1 - world.site[:, 0]))
    assert world.measure(world.peaks(depth)).verdict in ("inhibits", "avoids", "undetermined")


def test_accessibility_takes_the_part_that_is_its_own():
    world = World(ONE_CPG)
    openness = 1 - world.site[:, 0] + world.rng.normal(0, 0.2, COPIES)
    world.bind(expit(5 * (openness - 0.6)))
    track = Steps({"c": (world.starts - 150, world.starts + 150, np.exp(openness))})
    assert world.measure().verdict == "inhibits"
    row = world.measure(accessibility=track).table.filter(position=4).row(0, named=True)
    assert row["verdict"] != "inhibits"
    assert row["total_high"] < -3 < row["own_low"] < 0 < row["own_high"]


@pytest.mark.parametrize(
    ("chance", "verdict"),
    [
        (lambda world: world.site[:, 0] ** 2, "promotes"),
        (lambda world: 0.5 * world.is_open * (world.site[:, 0] < 0.2), "avoids"),
        (lambda world: 0.5, "none"),
    ],
)
def test_sequences_alone(chance, verdict):
    world = World(ONE_CPG)
    effect = world.measure(as_fasta(world.bind(chance(world)).peaks()))
    assert effect.verdict == verdict
    assert effect.table["total"].is_null().all()
    assert "--genome" in " ".join(methylation_text.lead(effect))


def test_sequences_whose_flanks_alone_matter_do_not_read_promotes():
    world = World(ONE_CPG)
    beside = (world.distance > 6) & (world.distance < 30)
    copies = world.cpgs[beside] // SPACING
    flanks = np.bincount(copies, world.levels[beside]) / np.maximum(np.bincount(copies), 1)
    effect = world.measure(as_fasta(world.bind(flanks < 0.15).peaks()))
    assert effect.table.filter(position=4)["own_low"][0] > 0
    assert not effect.judgement.is_causal


def test_a_blind_comparison_gives_no_size_to_the_model_or_the_figure():
    world = World(ONE_CPG).bind(0.4)
    world.levels = 1.0 * (world.rng.random(len(world.levels)) < 0.03)
    effect = world.measure(as_fasta(world.peaks()))
    assert effect.verdict == "avoids"
    assert not slopes(effect).any()
    assert "no effect of the site could show" in " ".join(methylation_text.lead(effect))
    assert len(methylation_figures(effect)["m_methylation"]().axes) == 2


def test_nothing_is_claimed_without_cpgs_calls_or_sites():
    world = World(NO_CPG)
    effects = [world.bind(0.5 * world.is_open).measure()]
    assert "too few CpGs" in methylation_text.headline(effects[0])
    world = World(ONE_CPG).bind(0.3)
    effects.append(world.measure(world.peaks(measured=slice(0, 0))))
    peaks = world.peaks()
    world.word = "A" * 60 + "CG" + "T" * 60
    effects.append(world.measure(peaks))
    for effect in effects:
        assert effect.verdict == "undetermined"
        assert methylation_text.lead(effect)
        assert list(methylation_figures(effect)) == ["m_methylation"]
        assert not effect.summary()["strongest_sensitivity_in_core"]


def test_real_cebpb_prefers_methylated_sites_and_so_does_its_model(real_data):
    peaks = real_data / "discovery" / "CEBPB_H1_methyl.train.fa.gz"
    found = epibind.discover(peaks, alphabet="methyl", motifs="jaspar:MA0466")
    sites = np.array([found.motifs[0].alphabet.encode(f"ATTG{cpg}CAAT") for cpg in ("CG", "MH")])
    plain, methylated = found.motifs[0].scorer().score_sites(sites)
    assert found.findings[0].methylation_effect == "promotes"
    assert methylated > plain + 1
    marked = found.motifs[0].frequencies[4, M]
    assert marked == pytest.approx(found.methylation.filter(position=4)["bound_level"][0], abs=0.05)


def test_real_nrf1_is_not_called_indifferent(real_data):
    peaks = real_data / "discovery" / "NRF1_H1_methyl.train.fa.gz"
    (finding,) = epibind.discover(peaks, alphabet="methyl", motifs="jaspar:MA0506").findings
    assert finding.methylation_effect == "avoids"
    assert finding.sensitivity["sensitivity"].max() <= 0


def test_real_ctcf_sites_are_bound_where_they_are_unmethylated(real_data):
    hg19 = real_data / "hg19"
    found = epibind.discover(
        hg19 / "peaks" / "IMR-90.CTCF.conservative.narrowPeak.gz",
        genome=hg19 / "chr22_partial.fa.gz",
        methylation=hg19 / "IMR90_WGBS_chr22_part.cov.gz",
        motifs="jaspar:MA0139",
    )
    rows = found.methylation.filter(pl.col("position").is_in([2, 12]))
    assert found.findings[0].methylation_effect in ("inhibits", "avoids")
    assert len(rows) == 2
    assert (rows["total_high"] < -2).all()
    assert (rows["bound_level"] < 0.2).all()
