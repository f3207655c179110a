"""Called events in plain words."""

from typing import Any

from epibind.analysis.peaks.normalization import Normalization
from epibind.analysis.peaks.result import Calls

_MOST_NAMED = 3
_SCALED_BY = {
    Normalization.SPIKE_IN: "Samples are scaled by their spike-ins.",
    Normalization.BACKGROUND: "Samples are scaled by their background reads.",
    Normalization.TMM: "Fold changes take the typical event to be unchanged.",
}


def headline(calls: Calls) -> str:
    count, subject = len(calls.events), f"{calls.factor} binding" if calls.factor else "binding"
    found = f"{count:,} {subject} event{'s' * (count != 1)}" if count else f"No {subject} event"
    names = list(calls.conditions)
    if names == ["sample"]:  # bare files, whose stems alone would read as words
        names = calls.replicates["sample"].to_list()
        names[0] = f"{'replicates' if names[1:] else 'sample'} {names[0]}"
    if len(names) > _MOST_NAMED:
        return f"{found} in {names[0]} and {len(names) - 1} others"
    return f"{found} in {' and '.join(filter(None, [', '.join(names[:-1]), names[-1]]))}"


def lead(calls: Calls) -> list[str]:
    sentences = []
    if calls.normalization:
        sentences += _comparison(calls, calls.normalization)
    elif len(calls.events):
        used = calls.replicates["reads"].to_numpy()
        share = calls.replicates["signal_fraction"].to_numpy() @ used / used.sum()
        sentences.append(f"They hold {share:.1%} of the reads.")
    else:
        sentences.append("Nowhere do the reads stand out from the background.")
    if calls.motifs:
        names = " and ".join(motif.name for motif in calls.motifs)
        moved = calls.events["on_motif"].sum()
        sentences.append(
            f"{moved:,} events are placed at the centre of a nearby match, strong or weak, of their "
            f"motif ({names})."
        )
    if len(calls.events) and calls.coverage.shapes.flanking.any():
        sentences.append(
            "Longer fragments lie beside the sites, as nucleosomes do in CUT&RUN, and count "
            "towards the site that they flank."
        )
    return sentences


def _comparison(calls: Calls, normalization: Normalization) -> list[str]:
    pairs = calls.comparisons().to_dicts()
    if len(pairs) > _MOST_NAMED:
        differing = calls.differential.filter(calls.differential["q_value"] <= calls.settings.fdr)
        count = differing.select("chrom", "position").n_unique()
        sentences = [f"Binding differs between some conditions at {count:,} of them."]
    else:
        sentences = [_difference(pair) for pair in pairs]
    shared, shifted = calls.events["shared"].sum(), calls.events["shifted"].sum()
    if shared:
        sentences.append(f"At {shared:,} it is shown to be alike, within twofold.")
    if shifted:
        sentences.append(f"At {shifted:,} it shifts in position.")
    if amplified := max(pair["copy_number_differs"] for pair in pairs):
        source = "controls differ" if calls.copy_number_from_controls else "background differs"
        sentences.append(
            f"At {amplified:,} the {source} too, as with a change in copy number, which is allowed for."
        )
    return [*sentences, _SCALED_BY[normalization]]


def _difference(pair: dict[str, Any]) -> str:
    a, b, doubtful = pair["a"], pair["b"], pair["depends_on_normalization"]
    if pair["higher_in_a"] or pair["higher_in_b"]:
        stronger, weaker = pair["higher_in_a"], pair["higher_in_b"]
        said = f"Binding is stronger in {a} at {stronger:,} of them, and in {b} at {weaker:,}."
    else:
        said = f"None is shown to differ between {a} and {b}."
    if doubtful:
        said += f" At another {doubtful:,}, the answer depends on the normalisation."
    return said
