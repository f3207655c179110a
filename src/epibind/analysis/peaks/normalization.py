"""The replicates' sizes: how many reads the same binding gives in each."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from epibind.analysis.peaks.libraries import membership
from epibind.runtime.jit import Array
from epibind.stats.negative_binomial import tmm_factors

_SLIGHT_FOLD, _CLEAR_FOLD = 1.2, 1.5
"""TMM and the background disagree from the second, or from the first if the replicates agree."""

_UNTENABLE_FOLD = 8
"""From here, one condition's events are too faint for TMM to compare."""


class Normalization(StrEnum):
    AUTO = "auto"
    TMM = "tmm"
    BACKGROUND = "background"
    SPIKE_IN = "spike-in"


class Scaling(NamedTuple):
    method: Normalization
    sizes: Array
    """By replicate."""
    rival_sizes: Array | None = None
    """The background's, if they disagree with TMM's and a difference must hold under both."""
    note: str | None = None
    variance: float = 0.0
    """Of a log size, if it rests on few reads."""


def choose_scaling(
    counts: Array,
    *,
    background: Array,
    spike_ins: Array | None,
    groups: Array,
    conditions: list[str],
    asked: Normalization,
) -> Scaling:
    """Scale by a spike-in if there is one, and else by the events' `counts` and the background.

    TMM assumes that most events do not change, and the background that the ChIPs are equally good.
    """
    if spike_ins is not None and asked in (Normalization.AUTO, Normalization.SPIKE_IN):
        return Scaling(Normalization.SPIKE_IN, spike_ins, variance=float(np.mean(1 / spike_ins)))
    if asked == Normalization.BACKGROUND:
        return Scaling(asked, background)
    by_events = np.maximum(counts.sum(axis=0), 1) * tmm_factors(counts)
    log_ratios, members = np.log2(by_events / background), membership(groups)
    means = log_ratios @ members / members.sum(axis=0)
    fold, scatter = 2 ** np.ptp(means), np.abs(log_ratios - means[groups]).max()
    change = (
        f"against the background, most events are {fold:.1f} times as strong in "
        f"{conditions[means.argmax()]} as in {conditions[means.argmin()]}"
    )
    if fold >= _UNTENABLE_FOLD:
        note = (
            f"The background sets the normalisation, because the events cannot: {change}. "
            "A knockout looks like this, and so does a failed ChIP."
        )
        return Scaling(Normalization.BACKGROUND, background, note=note)
    if fold < np.clip(4**scatter, _SLIGHT_FOLD, _CLEAR_FOLD):
        return Scaling(Normalization.TMM, by_events)
    doubt = (
        f"The normalisation is doubtful: {change}. That is either a global change in binding or a "
        "better ChIP, which only a spike-in can tell apart."
    )
    if asked == Normalization.TMM:
        return Scaling(asked, by_events, note=f"{doubt} As asked, it is taken for a better ChIP.")
    return Scaling(
        Normalization.TMM,
        by_events,
        # Within a condition the binding is the same, so there TMM still evens out the ChIPs.
        rival_sizes=by_events / 2 ** means[groups],
        note=f"{doubt} A difference is called only if it holds either way.",
    )
