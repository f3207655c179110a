"""Families of factors, and the name that a motif's matches in a library can support."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from epibind.motifs.motif import Motif

DIMER = "::"
"""Joins the names, classes or families of factors that bind together, as in JASPAR."""

_LEAST_SHARE = 0.15
"""A family with less than this share of the leading family's votes is not named."""

_LEAST_SHARE_OF_ANOTHER_CLASS = 0.5
_MOST_FAMILIES = 3
_ZINC_FINGERS = "C2H2 zinc finger factors"
_ZINC_FINGER_KIN = ("Three-zinc finger Kruppel-related", "IDD")
"""The other C2H2 families go by the number of fingers, and their members share no motif."""

_ALIASES = {
    "AP1": "FOS::JUN",
    "BORIS": "CTCFL",
    "CFOS": "FOS",
    "CJUN": "JUN",
    "CMYC": "MYC",
    "CREB": "CREB1",
    "ER": "ESR1",
    "ERALPHA": "ESR1",
    "GABP": "GABPA",
    "GAF": "TRL",
    "GR": "NR3C1",
    "NFKB": "RELA",
    "NRSF": "REST",
    "OCT1": "POU2F1",
    "OCT2": "POU2F2",
    "OCT4": "POU5F1",
    "P53": "TP53",
    "P63": "TP63",
    "P65": "RELA",
    "PU1": "SPI1",
    "TBET": "TBX21",
}
"""Protein names that labs write more often than the gene symbols that libraries use."""


class Lineage(NamedTuple):
    """A factor's place in a classification by DNA-binding domain. Either part may be empty."""

    structural_class: str = ""
    family: str = ""

    @property
    def families(self) -> list[str]:
        """List a dimer's distinct families. The class stands in where there is no family."""
        return list(
            dict.fromkeys(filter(None, (self.family or self.structural_class).split(DIMER)))
        )

    @property
    def label(self) -> str | None:
        return DIMER.join(self.families) or None

    def of_family(self, family: str) -> Lineage:
        """Take the half of a dimer that is of this family."""
        halves = zip(self.structural_class.split(DIMER), self.family.split(DIMER), strict=False)
        return next((Lineage(*half) for half in halves if half[1] == family), self)

    @property
    def shares_a_motif(self) -> bool:
        """Tell whether the family's name says what its members bind."""
        if self.structural_class.startswith(_ZINC_FINGERS):
            return self.family in _ZINC_FINGER_KIN
        return bool(self.family)


def factor_key(name: str) -> str:
    """Reduce a factor's name to what its spellings share: `c-Myc` and `MYC` give one key."""
    key = re.sub(r"[^\w:]|_", "", name.upper().replace("Α", "ALPHA"))  # noqa: RUF001
    return _ALIASES.get(key, key)


def factor_name(motif: Motif) -> str:
    """Take the factor from a library's name for its motif, as HOMER and HOCOMOCO also write it."""
    return re.sub(r"(\(\w+(,\w+)*\))?/.*|(_HUMAN|_MOUSE)?\.H\d+.*", "", motif.name) or motif.name


class Member(NamedTuple):
    motif: Motif
    lineage: Lineage
    weight: float
    """Its say in the choice of family. Without any, it is a member only if of that family."""


@dataclass(frozen=True)
class Identity:
    """What a motif may be called. It is empty for a motif that the library lacks."""

    members: tuple[str, ...] = ()
    """The factors whose motifs fit about equally well, best first."""
    families: tuple[str, ...] = ()
    """Those of most members, commonest first."""
    lineage: Lineage = Lineage()  # noqa: RUF009
    """That of the commonest family."""
    in_families: int = 0
    """So many members, which come first, are of the families."""

    @classmethod
    def of(cls, members: Sequence[Member]) -> Identity:
        """Choose the families by a vote of the members, which come best first."""
        votes: dict[str, float] = defaultdict(float)
        classes: dict[str, Lineage] = {}
        for _, lineage, weight in members:
            for family in lineage.families:
                votes[family] += weight / len(lineage.families)
                classes.setdefault(family, lineage.of_family(family))
        ranked = sorted(filter(votes.get, votes), key=lambda family: -votes[family])
        leading = classes[ranked[0]] if ranked else Lineage()
        families = [
            family
            for family in ranked
            if _is_named(classes[family], leading, votes[family] / votes[ranked[0]])
        ][:_MOST_FAMILIES]
        kin = [each for each in members if {*each.lineage.families} & {*families}]
        strays = [each for each in members if each.weight > 0 and each not in kin]
        return cls(_names(kin + strays), tuple(families), leading, len(_names(kin)))

    def __bool__(self) -> bool:
        return bool(self.members)

    @property
    def family(self) -> str | None:
        return " / ".join(self.families) or None

    def includes(self, factor: str) -> bool:
        """Tell whether the factor is a member, alone or as half of a dimer."""
        return any(is_factor(member, factor) for member in self.members)

    def summary(self) -> dict[str, Any]:
        return {
            "family": self.family,
            "class": self.lineage.structural_class or None,
            "members": list(self.members),
        }


def _is_named(lineage: Lineage, leading: Lineage, share: float) -> bool:
    """Leave out strays, such as the one zinc finger whose peaks gave it AP-1's motif."""
    if share == 1 or not lineage.shares_a_motif:
        return share == 1
    same_class = lineage.structural_class == leading.structural_class
    return share >= (_LEAST_SHARE if same_class else _LEAST_SHARE_OF_ANOTHER_CLASS)


def _names(members: Sequence[Member]) -> tuple[str, ...]:
    names: dict[str, str] = {}
    for name in (factor_name(each.motif) for each in members):
        names.setdefault(factor_key(name), name)
    return tuple(names.values())


def is_factor(name: str, factor: str) -> bool:
    """Tell whether a library's name is the factor's, or that of a dimer that holds it."""
    return factor_key(factor) in map(factor_key, [name, *name.split(DIMER)])
