"""Families, known motifs, spacing and genes in plain words, for reports and the terminal."""

import re
from collections.abc import Sequence

from epibind.motifs.families import DIMER, Identity, is_factor

_MEMBERS_NAMED = 12
_FEW_MEMBERS = 3


def listed(names: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def family_phrase(identity: Identity) -> str:
    """Complete "the motif of ...", naming single factors only where the motif singles them out."""
    families = [re.sub(r" (factors|family)$", "", family) for family in identity.families]
    members = listed(identity.members[:_FEW_MEMBERS], "or")
    if not families:
        return members
    if not identity.lineage.shares_a_motif:
        return f"{members} ({identity.lineage.structural_class})"
    if len(identity.members) <= _FEW_MEMBERS:
        return f"{members} ({listed(families)} family)"
    return f"the {listed(families, 'or')} family"


def short_name(identity: Identity) -> str:
    """Name a motif in a table or a list."""
    phrase = family_phrase(identity)
    return phrase.removeprefix("the ") if phrase.startswith("the ") else phrase.partition(" (")[0]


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
