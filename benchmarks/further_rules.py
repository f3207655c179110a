"""More rules of binding, on other motifs, for the simulator that methylation.py is given."""

from dataclasses import replace

import numpy as np

E_BOX, ETS, CEBP, NRF1 = "AGCCACGTGGTC", "AACCGGAAGTGA", "GATTGCGCAATC", "CTGCGCATGCGCAG"
CPG_AT_THE_END = "CGATTAGTCAAT"
BLOCKED, PROMOTED, NO_CAUSE = ("inhibits",), ("promotes",), ("none", "avoids")


def further_rules(simulator):
    """Give rules by name. `simulator` holds the names that RULES.py defines."""
    rule, below, anywhere = simulator["Rule"], simulator["below"], simulator["anywhere"]

    def free(copies, cpg=0):
        return 1 - copies.own[:, cpg]

    def blocked(copies):
        return 0.6 * free(copies)

    def fading(reach):
        return lambda distance: 1 - 0.85 * np.exp(-distance / reach)

    by_motif = {
        E_BOX: {
            "blocked fourfold": rule(lambda c: 0.15 + 0.45 * free(c), BLOCKED),
            "blocked with few peaks": rule(lambda c: 0.1 * free(c), BLOCKED),
            "indifferent with few peaks": rule(lambda c: 0.12 * anywhere(c), ("none",)),
            "demethylation that fades over 80 bp": rule(anywhere, NO_CAUSE, fading(80)),
            "open regions only": rule(lambda c: 0.9 * below(c.region, 0.2), NO_CAUSE),
        },
        ETS: {
            "blocked above a half": rule(lambda c: 0.5 * below(c.own[:, 0], 0.5), BLOCKED),
            "blocked, prefers open regions": rule(
                lambda c: blocked(c) * (0.3 + below(c.region, 0.4)), BLOCKED
            ),
            "demethylation of 30 bp": rule(anywhere, NO_CAUSE, lambda d: np.where(d <= 30, 0.3, 1)),
            "methylated regions only": rule(lambda c: 0.4 * below(0.6, c.region), ("none",)),
            "methylated flanks only": rule(lambda c: 0.4 * below(0.6, c.flanks), ("none",)),
        },
        CEBP: {
            "promoted threefold": rule(lambda c: 0.45 - 0.3 * free(c), PROMOTED),
            "promoted in open regions": rule(
                lambda c: (0.9 - 0.8 * free(c)) * below(c.region, 0.45), PROMOTED
            ),
            "promoted with few peaks": rule(lambda c: 0.05 * c.own[:, 0], PROMOTED),
        },
        NRF1: {
            "either CpG blocks": rule(lambda c: blocked(c) * free(c, 1), BLOCKED),
            "the second CpG blocks": rule(lambda c: 0.6 * free(c, 1), BLOCKED),
            "indifferent": rule(anywhere, ("none",)),
            "flanks only": rule(lambda c: 0.6 * below(c.flanks, 0.3), NO_CAUSE),
            "demethylation that fades over 120 bp": rule(anywhere, NO_CAUSE, fading(120)),
        },
        CPG_AT_THE_END: {
            "blocked at the motif's end": rule(blocked, BLOCKED),
            "demethylation that fades over 60 bp": rule(anywhere, NO_CAUSE, fading(60)),
        },
    }
    return {
        name: replace(each, motif=motif)
        for motif, rules in by_motif.items()
        for name, each in rules.items()
    }
