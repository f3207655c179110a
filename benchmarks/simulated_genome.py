"""A mammal-sized genome in two cell types, with every kind of input that the commands take."""

import numpy as np
import polars as pl
import pysam

from epibind.formats.intervals import write_narrowpeak
from epibind.formats.tables import write_table

PARTS = 24
WORD = np.array(["ACGT".index(letter) for letter in "GTGACGTCAC"], np.uint8)
_LETTERS = np.repeat(np.arange(4, dtype=np.uint8), [74, 54, 54, 74])
_TEXT = np.frombuffer(b"ACGT", np.uint8)
_TN5 = {-6: 1, -4: 2, -1: 3, 1: 0, 4: 1, 6: 2}


class Part:
    """A 24th of the genome, as contigs of one length. Counts are for the full size."""

    def __init__(self, folder, number, scale, contigs):
        self.folder, self.scale, self.rng = folder, scale, np.random.default_rng(number)
        self.first = number * contigs
        self.length = round(3e9 * scale / PARTS / contigs)
        self.size = self.length * contigs
        self.letters = _LETTERS[np.frombuffer(self.rng.bytes(self.size), np.uint8)]
        cpgs = self.cpgs()
        self.letters[cpgs[self.rng.random(len(cpgs)) > 0.209]] = 3
        regions = max(self.count(150_000), 80)
        self.centres = np.unique(self.places(regions, 500) // 500 * 500)
        self.has_site = self.rng.random(len(self.centres)) < 0.6
        sites = self.centres[self.has_site, None] + np.arange(-5, 5)
        mutated = self.rng.random(sites.shape) < 0.04
        self.letters[sites] = np.where(mutated, self.letters[sites], WORD)

    def cpgs(self):
        return np.flatnonzero((self.letters[:-1] == 1) & (self.letters[1:] == 2))

    def count(self, at_full_size):
        return round(at_full_size * self.scale / PARTS)

    def places(self, count, margin=300):
        return self.rng.integers(2 * margin, self.size - margin, count)

    def table(self, starts, ends, **columns):
        """Sorted, and without what would span two contigs."""
        contig = pl.col("start") // self.length
        table = pl.DataFrame({"start": starts, "end": ends} | columns).sort("start")
        return table.filter(contig == pl.col("end") // self.length).select(
            pl.format("chr{}", contig + self.first + 1).alias("chrom"),
            pl.col("start", "end") % self.length,
            *columns,
        )

    def append(self, name, table):
        with (self.folder / name).open("ab") as file:
            table.write_csv(file, separator="\t", include_header=False, quote_style="never")

    def write_sequence(self):
        with (self.folder / "genome.fa").open("ab") as file:
            for number, letters in enumerate(self.letters.reshape(-1, self.length), self.first + 1):
                whole, text = len(letters) // 60 * 60, _TEXT[letters]
                lines = np.pad(text[:whole].reshape(-1, 60), ((0, 0), (0, 1)), constant_values=10)
                file.write(b">chr%d\n%b%b" % (number, lines.tobytes(), text[whole:].tobytes()))
                file.write(b"\n" * (whole < len(text)))
        at = self.places(self.count(4_000_000))
        bases = pl.Series(list("ACGT"))
        alleles = {"ref": bases[self.letters[at]], "alt": bases[(self.letters[at] + 1) % 4]}
        self.append("variants.vcf", self.table(at, at + 1, id=".", **alleles).drop("start"))
        starts = self.centres[:: len(self.centres) // max(self.count(20_000), 30)] + 100
        genes = self.table(starts, starts + 300).with_row_index()
        name = pl.format('gene_id "G{}_{}";', pl.lit(self.first), "index")
        self.append(
            "genes.gtf",
            genes.select(
                "chrom", pl.lit("sim\tgene"), "start", "end", rest=pl.format(".\t+\t.\t{}", name)
            ),
        )
        with_site = self.has_site[np.searchsorted(self.centres, starts - 100)]
        if len(genes) == len(starts):
            self.append(
                "genes.txt",
                genes.filter(with_site)
                .select(pl.format("G{}_{}", pl.lit(self.first), "index"))
                .head(20),
            )

    def write_cell_type(self, name):
        rng, cpgs = self.rng, self.cpgs()
        is_open = rng.random(len(self.centres)) < 2 / 3
        opened = self.centres[is_open]
        bound = self.centres[is_open & self.has_site & (rng.random(len(is_open)) < 0.8)]
        nearest = opened[np.searchsorted(opened, cpgs - 300).clip(max=len(opened) - 1)]
        levels = np.where(
            rng.random(len(cpgs)) < np.where(np.abs(nearest - cpgs) < 300, 0.1, 0.85), 0.92, 0.05
        )
        depths = rng.poisson(11, 2 * len(cpgs)) + 1
        reads, at = rng.binomial(depths, levels.repeat(2)), (cpgs[:, None] + [1, 2]).ravel()
        calls = self.table(
            at, at, level=(100 * reads / depths).round(2), reads=reads, others=depths - reads
        )
        self.append(f"{name}.cov", calls.filter(pl.col("start") > 0))
        self.append(f"{name}.open.bed", self.table(opened - 250, opened + 250))
        for replicate in "12":
            centres = np.append(
                rng.choice(bound, 40 * len(bound)), self.places(self.count(18_000_000))
            )
            signs = rng.choice([1, -1], len(centres))
            starts = centres - signs * rng.gamma(4, 14, len(centres)).astype(int) - 36 * (signs < 0)
            strands = pl.Series(["+", "-"])[(signs < 0).astype(np.uint32)]
            self.append(
                f"{name}{replicate}.chip.bed",
                self.table(starts, starts + 36, name=".", score=0, strand=strands),
            )
            self.append(f"{name}{replicate}.atac.bed", self.fragments(opened, bound))
        starts = self.places(self.count(20_000_000))
        strands = pl.Series(["+", "-"])[rng.integers(2, size=len(starts))]
        self.append(
            f"{name}.input.bed", self.table(starts, starts + 36, name=".", score=0, strand=strands)
        )
        summits = bound + rng.normal(0, 12, len(bound)).astype(int)
        peaks = self.table(summits - 125, summits + 125, signal=rng.lognormal(3, 0.6, len(bound)))
        return peaks.with_columns(summit=pl.col("start") + 125)

    def fragments(self, opened, bound):
        """12.5 million, so two replicates make 50 million reads; 40% lie in open regions."""
        count = self.count(12_500_000)
        inside = max(round(0.4 * count), 50 * len(opened))
        origins = np.append(
            self.rng.choice(opened, inside), self.places(count - round(0.4 * count))
        )
        spared = np.zeros(self.size, bool)
        spared[bound[:, None] + np.arange(-10, 10)] = True
        tried = origins[:, None, None] + self.rng.integers(-200, 200, (len(origins), 2, 4))
        odds = (
            sum(0.6 * (self.letters[tried + at] == letter) for at, letter in _TN5.items())
            - 2 * spared[tried]
        )
        chosen = (odds + self.rng.gumbel(size=odds.shape)).argmax(axis=2)
        ends = np.sort(np.take_along_axis(tried, chosen[..., None], 2)[..., 0])
        return self.table(ends[:, 0] - 4, ends[:, 1] + 5)


def write_array(folder):
    """A 32nd of the CpGs, as EPIC has, in 48 samples."""
    calls = (
        pl.scan_csv(folder / "a.cov", separator="\t", has_header=False).gather_every(64).collect()
    )
    chroms, ends, levels = (calls.to_series(index) for index in (0, 1, 3))
    probes = pl.Series("Probe_ID", [f"cg{number:08}" for number in range(len(calls))])
    places = {"CpG_chrm": chroms, "CpG_beg": ends - 1, "CpG_end": ends + 1, "Probe_ID": probes}
    write_table(pl.DataFrame(places), folder / "manifest.tsv")
    noise = np.random.default_rng(0).normal(0, 0.05, (len(calls), 48))
    betas = pl.DataFrame((levels.to_numpy()[:, None] / 100 + noise).clip(0, 1).round(3))
    write_table(probes.to_frame().hstack(betas), folder / "betas.tsv")


def simulate(folder, scale, contigs=PARTS):
    folder.mkdir(parents=True)
    (folder / "variants.vcf").write_text("##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\n")
    peaks = {"a": [], "b": []}
    for number in range(PARTS):
        part = Part(folder, number, scale, -(-contigs // PARTS))
        part.write_sequence()
        for name, tables in peaks.items():
            tables.append(part.write_cell_type(name))
    write_array(folder)
    pysam.faidx(str(folder / "genome.fa"))
    for name, tables in peaks.items():
        write_narrowpeak(pl.concat(tables), folder / f"{name}.narrowPeak")
    for assay in ("chip", "atac"):
        rows = [(name, f"{name}{replicate}.{assay}.bed") for name in "ab" for replicate in "12"]
        write_table(
            pl.DataFrame(rows, ["condition", "reads"], orient="row"), folder / f"{assay}.csv"
        )
    rows = "".join(f"{name},{name}.narrowPeak,{name}.parquet\n" for name in "ab")
    (folder / "cells.csv").write_text("condition,peaks,methylation\n" + rows)
    write_study(folder)


def write_study(folder):
    rows = []
    for name in "ab":
        rows += [f"{name},CREB1,ChIP-seq,{name}{number}.chip.bed," for number in "12"]
        rows += [f"{name},,input,{name}.input.bed,", f"{name},,WGBS,,{name}.cov"]
        rows.append(f"{name},,ATAC-seq,{name}1.atac.bed;{name}2.atac.bed,")
    (folder / "study.csv").write_text(
        "\n".join(["condition,factor,assay,reads,methylation", *rows, ""])
    )
