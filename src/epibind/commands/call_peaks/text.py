"""Called events in plain words."""

from epibind.analysis.peaks.result import Calls


def headline(calls: Calls) -> str:
    count = len(calls.events)
    return f"{count:,} binding event{'s' * (count != 1)}" if count else "No binding event found"


def lead(calls: Calls) -> list[str]:
    summary, sentences = calls.summary(), []
    if len(calls.conditions) > 1 and len(calls.events):
        counts = ", ".join(
            f"{count:,} in {name}" for name, count in summary["events_by_condition"].items()
        )
        sentences.append(f"Significant: {counts}.")
        sentences += [
            f"Stronger in {row['a']} than in {row['b']}: {row['higher_in_a']:,}; weaker: "
            f"{row['higher_in_b']:,}."
            for row in summary["differential"]
        ] or ["None differs significantly in strength."]
        shared, shifted = calls.events["shared"].sum(), calls.events["shifted"].sum()
        sentences.append(
            f"Shown to be within twofold: {shared:,}. Shifted in position: {shifted:,}."
        )
    if calls.motifs:
        names = " and ".join(motif.name for motif in calls.motifs)
        sentences.append(f"Events near a match of their motif ({names}) are placed at its centre.")
    return sentences
