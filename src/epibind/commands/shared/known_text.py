"""Families, known motifs, spacing and genes in plain words, for reports and the terminal."""

import re
from collections.abc import Sequence
from typing import Any

from epibind.analysis.enrichment.annotation import PROMOTER_REACH, PeakGenes
from epibind.analysis.enrichment.context import MotifContext
from epibind.analysis.enrichment.factor import FactorCheck, Presence
from epibind.analysis.enrichment.known import KnownEnrichment
from epibind.motifs.families import DIMER, Identity, is_factor
from epibind.plotting.numbers import p_value_text, rounded_text

_MEMBERS_NAMED = 12
_FEW_MEMBERS = 3
_GROUPS_NAMED = 4
_LONGEST_SHORT_NAME = 45
_KNOWN_AS = {
    "Three-zinc finger Kruppel-related": "SP, KLF, EGR",
    "bHLH-ZIP": "MYC, MAX, USF, MITF",
    "TEF-1-related": "TEAD",
    "Regulators of differentiation": "MEF2",
    "Tal-related": "E-box",
}
"""The families whose names in JASPAR few labs would recognise."""


def listed(names: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def family_phrase(identity: Identity) -> str:
    """Complete "the motif of ...", naming single factors only where the motif singles them out."""
    if _goes_by_family(identity):
        return f"the {_family_name(identity.families)}"
    if not identity.families:
        return _few_members(identity)
    kind = identity.lineage.structural_class
    if identity.lineage.shares_a_motif:
        kind = _family_name(identity.families, gloss=False)
    rivals = identity.members[identity.in_families : _FEW_MEMBERS]
    return listed([f"{_few_members(identity)} ({kind})", *rivals], "or")


def short_name(identity: Identity) -> str:
    """Name a motif in a table or a list."""
    if not _goes_by_family(identity):
        return _few_members(identity)
    two = _family_name(identity.families[:2])
    return two if len(two) <= _LONGEST_SHORT_NAME else _family_name(identity.families[:1])


def _goes_by_family(identity: Identity) -> bool:
    return identity.lineage.shares_a_motif and identity.in_families > _FEW_MEMBERS


def _few_members(identity: Identity) -> str:
    return listed(identity.members[: identity.in_families or None][:_FEW_MEMBERS], "or")


def _family_name(families: Sequence[str], gloss: bool = True) -> str:
    names = [re.sub(r" (factors|family)$", "", family) for family in families]
    known_as = _KNOWN_AS.get(names[0]) if gloss else None
    return f"{listed(names, 'or')} family" + (f" ({known_as})" if known_as else "")


def members_sentence(identity: Identity, factor: str | None = None) -> str:
    """Say which factors the motif cannot tell apart. It is empty if there is only one."""
    members = sorted(
        identity.members,
        key=lambda name: (not (factor and is_factor(name, factor)), DIMER in name),
    )
    if len(members) < 2:
        return ""
    more = [f"{len(members) - _MEMBERS_NAMED} more"] if members[_MEMBERS_NAMED + 1 :] else []
    names = listed([*members[: _MEMBERS_NAMED + (not more)], *more])
    return f"{names} have much the same motif, so sequence alone cannot tell which of them binds."


def factor_sentence(check: FactorCheck, known: KnownEnrichment) -> str:
    name, row = check.factor, check.row
    if row is None:
        return (
            f"The library ({known.library.source}) has no motif for {name}, so it cannot be looked "
            "for. It may not bind DNA itself, or may go by another name there."
        )
    if check.presence is Presence.FOUND:
        which = "The main motif" if check.rank == 1 else f"Motif {check.rank}"
        return f"{which} is like the known motif of {name}."
    shares = (
        f"{row['foreground_share']:.1%} of peaks have it, against {row['background_share']:.1%} of "
        f"the background ({p_value_text(row['p_value'])}, allowing for composition)"
    )
    return {
        Presence.ENRICHED: f"The known motif of {name} is enriched, though the search did not "
        f"report it: {shares}.",
        Presence.ABSENT: f"The known motif of {name} is not enriched: {shares}. The factor may "
        "bind through a partner, or the antibody may have pulled down something else.",
        Presence.UNDETERMINED: f"These peaks cannot tell whether the known motif of {name} is "
        f"enriched: {shares}.",
    }[check.presence]


def known_sentences(known: KnownEnrichment, where: str = "") -> list[str]:
    names = list(dict.fromkeys(short_name(group.identity) for group in known.groups))
    if not names:
        return []
    more = f"; and {len(names) - _GROUPS_NAMED} more" if names[_GROUPS_NAMED:] else ""
    return [f"Known motifs enriched{where}: {'; '.join(names[:_GROUPS_NAMED])}{more}."]


def spacing_sentence(row: dict[str, Any]) -> str:
    first, second = row["first"], row["second"]
    pair = f"Two {first} sites" if first == second else f"{first} and {second} sites"
    return (
        f"{pair} prefer a gap of {row['gap']} bp ({row['pattern']}): {row['peaks']:,} peaks have "
        f"it, against {rounded_text(row['expected'])} at a typical neighbouring gap."
    )


def class_sentence(genes: PeakGenes) -> str:
    near, far, unplaced = map(genes.count, ("promoter", "distal", None))
    sentence = (
        f"{near:,} peaks ({near / max(near + far, 1):.0%}) lie at promoters, within "
        f"{PROMOTER_REACH:,} bp of a gene's start, and {far:,} are distal."
    )
    return sentence + (f" {unplaced:,} lie on contigs without genes." if unplaced else "")


def context_sentences(context: MotifContext, discovered: Sequence[str]) -> list[str]:
    """Give the sentences that belong in a report's lead, after those on the main motif.

    Two known motifs at a set gap are often just pieces of a discovered one, so they do not lead.
    """
    sentences = [factor_sentence(context.factor, context.known)] if context.factor else []
    sentences += known_sentences(context.known)
    rows = context.spacing.table.to_dicts()
    telling = [row for row in rows if {row["first"], row["second"]} & {*discovered}]
    sentences += map(spacing_sentence, telling[:1])
    return sentences + ([class_sentence(context.genes)] if context.genes else [])
