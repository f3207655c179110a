"""How well sequence models predict, on real data. Name the parts to run, or none for all.

EPIBIND_DATA=folder python benchmarks/learning.py [peaks] [genome] [selex] [variants] [few]
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from tables import publish

import epibind
from epibind.formats.intervals import read_intervals
from epibind.formats.sequences import read_sequences
from epibind.genome.alphabet import PLAIN
from epibind.genome.source import MemoryGenome
from epibind.stats.curves import Curve

DATA = Path(os.environ["EPIBIND_DATA"])
SEED = int(os.environ.get("SEED", "0"))
# The peers' areas under the ROC curve on the same sets: LS-GKM, and a convolutional network.
PEERS = {
    "FOXA1": (0.988, 0.983),
    "GABPA": (0.973, 0.969),
    "MYC": (0.904, 0.906),
    "REST": (0.974, 0.977),
    "SP1": (0.947, 0.926),
}
TRAINING_END, BIN, NEAR = 42_000_000, 200, 400


def auroc(model, positives, negatives):
    scores = (
        epibind.score(model, each)["score"].fill_null(-1e3) for each in (positives, negatives)
    )
    return Curve.of(*(each.to_numpy() for each in scores)).auroc


def peak_sets(factor):
    parts = ("train", "train_negatives", "test", "test_negatives")
    return [
        read_sequences(DATA / f"sequence_models/{factor}.{part}.fa.gz", PLAIN) for part in parts
    ]


def decimals(*figures):
    return ["No motif" if np.isnan(figure) else f"{figure:.3f}" for figure in figures]


def peaks():
    rows, ratios = [], []
    for factor, (gkm, network) in PEERS.items():
        train, background, *tests = peak_sets(factor)
        learned = epibind.learn(train, background=background, seed=SEED)
        ours, motif = auroc(learned.model, *tests), auroc(learned.motifs[0], *tests)
        ratios.append((1 - ours) / (1 - network))
        rows.append([factor, *decimals(ours, gkm, network, motif), f"{ratios[-1]:.2f}"])
    rows.append(["Mean", *[""] * 4, f"{np.mean(ratios):.2f}"])
    header = ["", "`learn`", "LS-GKM", "Network", "First motif", "Error over the network's"]
    publish("learning-peaks", header, rows)


def few():
    """With few peaks the model must not fall below its own first motif."""
    rows = {count: [f"{count} peaks"] for count in (100, 300)}
    for factor in PEERS:
        train, background, *tests = peak_sets(factor)
        for count, row in rows.items():
            some = np.random.default_rng(SEED).permutation(len(train))[:count]
            learned = epibind.learn(train.take(some), background=background.take(some), seed=SEED)
            motif = auroc(learned.motifs[0], *tests) if learned.motifs else np.nan
            row.append("{} ({})".format(*decimals(auroc(learned.model, *tests), motif)))
    publish("learning-few", ["", *PEERS], list(rows.values()))


def genome():
    """Train on the strongest peaks, and find the summits in the last third of chr20."""
    whole = epibind.load_genome(DATA / "hg19/chr20.fa.gz")
    letters = whole.fetch("chr20", 0, whole.lengths["chr20"])
    seen = MemoryGenome({"chr20": letters[:TRAINING_END]})
    starts, rows = np.arange(TRAINING_END, len(letters) - BIN, BIN), []
    for factor, cell in (("FOXA1", "HepG2"), ("GABPA", "GM12878")):
        train, unseen = peak_sets(factor)[0], letters[TRAINING_END:].tobytes()
        train = train.take(np.flatnonzero(~lie_in(train.sequences, unseen)))
        learned = epibind.learn(train, genome=seen, seed=SEED)
        table = read_intervals(DATA / f"hg19/peaks/{cell}.{factor}.conservative.narrowPeak.gz")
        summits = np.sort(table.filter(chrom="chr20")["summit"].to_numpy())
        held, near = (
            summits.searchsorted(starts + BIN + reach) > summits.searchsorted(starts - reach)
            for reach in (0, NEAR)
        )
        figures = []
        for model, margin in ((learned.model, 50), (learned.model, 0), (learned.motifs[0], 0)):
            bins = pl.DataFrame(
                {"chrom": "chr20", "start": starts - margin, "end": starts + BIN + margin}
            )
            scores = epibind.score(model, bins, genome=whole)["score"].fill_null(-1e3).to_numpy()
            figures.append(Curve.of(scores[held], scores[~near]).average_precision)
        rows.append([factor, held.sum(), *decimals(*figures)])
    header = ["", "Bound bins", "Windows centred in the bin", "Windows inside it", "First motif"]
    publish("learning-genome", header, rows)


def lie_in(sequences, text, key=32):
    """Mark the sequences whose middle occurs in the text, on either strand."""
    rows, middles = np.arange(len(sequences)), sequences.lengths // 2
    strands = [sequences.windows(rows, middles, rows * 0 == turn, key) for turn in (0, 1)]
    stride = key // 2
    known = {text[at : at + stride] for at in range(0, len(text), stride)}
    return np.array(
        [
            any(
                any(word[at : at + stride] in known for at in range(stride)) and word in text
                for word in (strands[0][row].tobytes(), strands[1][row].tobytes())
            )
            for row in rows
        ]
    )


def selex():
    rows = []
    for row in pl.read_csv(DATA / "selex/flanks_and_peers.tsv", separator="\t").to_dicts():
        reads = pl.read_csv(DATA / f"selex/{row['tf']}_htselex.tsv.gz", separator="\t")
        left, right, is_test = (
            row["left_flank"],
            row["right_flank"],
            pl.int_range(pl.len()) % 5 == 0,
        )
        train, test = (
            [part.filter(selected=selected)["sequence"] for selected in (1, 0)]
            for part in (reads.filter(~is_test), reads.filter(is_test))
        )
        bound, library = (each.to_list() for each in train)
        learned = epibind.learn(
            bound, background=library, left_flank=left, right_flank=right, seed=SEED
        )
        ours = auroc(learned.model, *((left + each + right).to_list() for each in test))
        rows.append([row["tf"], *decimals(ours, row["DeepBind_auroc"], row["NRLB_auroc"])])
    publish("learning-selex", ["", "`learn`", "DeepBind", "NRLB"], rows)


def variants():
    sets = {
        "FOXA2": ("discovery/FOXA1_HepG2.train", "FOXA2_snpselex", pl.col("batch") == 1),
        "CTCF": ("discovery/CTCF_K562.train", "CTCF_asb_GM12878", True),
        "SPI1": (
            "peak_sequences/SPI1_GM12878_500bp_signal",
            "bqtl_LCL_chr20_chr22",
            pl.col("tf") == "SPI1",
        ),
        "CEBPB": ("peak_sequences/CEBPB_HepG2_500bp_signal", "CEBPB_mouse_strains", True),
    }
    rows = []
    for factor, (sequences, name, chosen) in sets.items():
        table = pl.read_csv(
            DATA / f"variants/{name}.tsv.gz", separator="\t", infer_schema_length=None
        )
        learned = epibind.learn(DATA / f"{sequences}.fa.gz", seed=SEED)
        models = learned.model, learned.motifs[0], epibind.load_motifs(f"jaspar:{factor}")[0]
        figures = (allele_figure(model, table.filter(chosen)) for model in models)
        rows.append([factor, *decimals(*figures)])
    publish("learning-variants", ["", "Sequence model", "First motif", "JASPAR's matrix"], rows)


def allele_figure(model, table):
    """Give the average precision of the effect's size or, without labels, the AUROC of its sign."""
    texts = (table["left"] + table["ref"] + table["right"]).to_list()
    contigs = MemoryGenome({f"v{row}": PLAIN.encode(text) for row, text in enumerate(texts)})
    lines = [
        f"v{row}\t{len(left) + 1}\t.\t{ref}\t{alt}\n"
        for row, (left, ref, alt) in enumerate(table["left", "ref", "alt"].iter_rows())
    ]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "alleles.vcf").write_text(
            "#CHROM\tPOS\tID\tREF\tALT\n" + "".join(lines)
        )
        effects = epibind.variants(model, path, genome=contigs)["effect"].fill_null(0).to_numpy()
    if "label" in table.columns:
        return Curve.labelled(np.abs(effects), table["label"].to_numpy() == 1).average_precision
    signed = effects * np.sign(table["effect"].to_numpy())
    return Curve.of(signed, -signed).auroc


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peaks, genome, selex, variants, few)}
    for name in sys.argv[1:] or parts:
        parts[name]()
