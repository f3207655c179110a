"""The layouts of methylation calls, and which of them a table's header and shape allow."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from epibind.formats.interval_layouts import CHROM_NAMES
from epibind.formats.numbers import counts_in
from epibind.formats.table import Table, places_of, squeezed

VALUES = ("level", "methylated", "unmethylated", "depth")


@dataclass(frozen=True)
class CallLayout:
    name: str
    shape: str
    """A pattern over `Table.shape`."""
    columns: dict[str, int]
    origin: int | None = 0
    """The first base's position; None where the layout comes in both kinds."""
    full: int | None = 100
    """The level of a fully methylated CpG; None where it may be 1 or 100."""
    contexts: str = ""
    """The values of the context column that are CpG methylation."""
    fits: Callable[[Table], bool] | None = None
    """What the first rows must also show, where the shape does not rule other layouts out."""
    sample_width: int = 0
    """How many columns each sample takes, where more samples may follow."""
    whole_depths: bool = True


def _spans(table: Table) -> bool:
    """Tell whether column 3 is an end, rather than a count."""
    rows = counts_in(table.sample, 1, 2)
    return 2 * sum(start <= end for start, end in rows) >= len(rows)


def _levels_first(table: Table) -> bool:
    """Whole numbers are percentages only if some number of the reads would give each."""
    rows = counts_in(table.sample, 3, 4)
    if not table.holds_counts(3) or all(level <= 1 for level, _ in rows):
        return True
    possible = [_is_percentage(level, depth) for level, depth in rows]
    return sum(possible) >= 0.98 * len(possible)


def _is_percentage(level: int, depth: int) -> bool:
    """Allow for writers that round, and for those that truncate."""
    nearest = round(level * depth / 100)
    return not depth or any(
        -0.5 <= 100 * reads / depth - level < 1 for reads in (nearest, nearest + 1)
    )


def _fractions_throughout(table: Table) -> bool:
    """Check the later samples' levels too, which are not read."""
    levels = (value for at in range(3, len(table.shape), 2) for value in table.values(at))
    return all(re.fullmatch(r"0([.,]\d*)?|1([.,]0*)?|\d[.\d]*e-\d+", level) for level in levels)


_CPG = r"(?i)^(CG[ACGTNH]?|CpG|[ACGTN]{1,2}CG[ACGTN]{1,2})$"
"""As a name, as the bases from the C on, or as BSMAP's five bases around it."""
_BED9 = "chrom position _ context _ strand _ _ _"
_MODKIT = r".nn.n[s.]nn.n{9}"
_BISCUIT_CONTEXT = "chrom position _ strand context _ _"
LAYOUTS = (
    CallLayout("modkit bedMethyl", _MODKIT, places_of(f"{_BED9} depth level methylated"),
               contexts=r"^(m|C)(,CG,0|,C,0)?$"),
    CallLayout("bedMethyl", rf"(?!{_MODKIT}$).nn..[s.]nn.nn.*",
               places_of("chrom position", strand=5, depth=9, level=10),
               fits=lambda table: not _fractions_throughout(table)),
    CallLayout("gemBS", r".nnttt[n.]nnnn", places_of("chrom position _ strand _ _ _ methylated unmethylated")),
    CallLayout("cytosine report", r".nsnntt?", places_of("chrom position strand methylated unmethylated context"),
               origin=1, contexts=r"(?i)^(CG|CpG)$"),
    CallLayout("allc", r".nstnnn(..)?", places_of("chrom position strand context methylated depth"),
               origin=1, contexts=r"(?i)^CG", fits=lambda table: table.holds_counts(4)),
    CallLayout("dnmtools", r".nstnn", places_of("chrom position strand context level depth"), full=1,
               contexts=r"^CpG$"),
    CallLayout("BSMAP", r".nstnnnn[n.]{2}(nn)?", places_of("chrom position strand context level depth"),
               origin=1, full=1, contexts=_CPG, whole_depths=False),
    CallLayout("BSMAP", r".nstnnnnn", places_of("chrom position strand context level depth methylated"),
               origin=1, full=1, contexts=_CPG),
    CallLayout("methylKit", r"..ntnnn", places_of("_ chrom position strand depth level"), origin=1),
    CallLayout("CGmap", r".tn[t.]{2}[n.]nn", places_of("chrom strand position context _ _ methylated depth"),
               origin=1, contexts=r"(?i)^CG$"),
    CallLayout("nanopolish or f5c", r".nnnnnnt",
               places_of("chrom position end group_size depth methylated level group"), full=1),
    CallLayout("pb-CpG-tools", r".nnntnnn.+", places_of("chrom position _ _ context depth methylated"),
               contexts=r"(?i)^(total|hap\d)$"),
    CallLayout("Bismark or MethylDackel coverage", r".nn[n.]nnt?",
               places_of("chrom position _ level methylated unmethylated"), origin=None, full=None),
    CallLayout("wgbstools", r".nnnn", places_of("chrom position _ methylated depth"), origin=None,
               fits=lambda table: table.holds_counts(3)),
    CallLayout("BISCUIT", r".nn[n.]nt?", places_of("chrom position _ level depth"), origin=None, full=None,
               fits=_levels_first),
    CallLayout("BISCUIT", r".nn([n.]n){2,}", places_of("chrom position _ level depth"), full=1,
               fits=_fractions_throughout, sample_width=2),
    CallLayout("BISCUIT", r".nn([n.]nt){2,}", places_of("chrom position _ level depth"), full=1, sample_width=3),
    CallLayout("BISCUIT with counts", r".nn([n.]nn){2,}",
               places_of("chrom position _ level methylated unmethylated"), sample_width=3),
    CallLayout("BISCUIT with counts", r".nn([n.]nnt){2,}",
               places_of("chrom position _ level methylated unmethylated"), sample_width=4),
    CallLayout("BISCUIT with contexts", r".nnt[t.]{3}([n.]n)+", places_of(f"{_BISCUIT_CONTEXT} level depth"),
               full=1, contexts=r"(?i)^H?CG$", sample_width=2),
    CallLayout("BISCUIT with contexts and counts", r".nnt[t.]{3}([n.]nn)+",
               places_of(f"{_BISCUIT_CONTEXT} level methylated unmethylated"), contexts=r"(?i)^H?CG$", sample_width=3),
    CallLayout("bedGraph", r".nnn", places_of("chrom position _ level"), origin=None, full=None, fits=_spans),
    CallLayout("DSS", r".nnn", places_of("chrom position depth methylated"), origin=1,
               fits=lambda table: not _spans(table)),
)  # fmt: skip

_COUNT = "(n|num|count|reads?)?{}(c|cs|counts?|reads?)?"
_ROLES = {
    "chrom": "|".join(map(squeezed, CHROM_NAMES)),
    "position": "pos|position|base|start|chromstart|begin",
    "end": "end|chromend|stop",
    "strand": "strand",
    "context": "context",
    "depth": _COUNT.format("(valid|total)?(cov|coverage|depth|total)")
    + "|n|n?reads|readcount|calledsites|effctcount",
    "methylated": _COUNT.format("(est)?(m|meth|methy|methylated|mod|modified)")
    + "|x|numcs|ccount|calledsitesmethylated",
    "unmethylated": _COUNT.format("(est)?(u|unmeth|unmethylated|unmod)") + "|numts",
    "level": "(meth|methylation|methylated|mod)?(beta|level|ratio|rate|fraction|frequency|percent|percentage|pct)"
    "(value|meth|methylated|methylation|modified)?|freqc|methylation|modscore",
}
"""What people call each column, squeezed."""


def possible_layouts(table: Table) -> list[CallLayout]:
    """List the one layout that the header names or else, all that it and the shape allow."""
    named = _named_columns(table)
    shaped = [
        layout
        for layout in LAYOUTS
        if re.fullmatch(layout.shape, table.shape) and (layout.fits is None or layout.fits(table))
    ]
    if _misnames_percentages(table, named, shaped):
        named["level"] = named.pop("methylated")
    counted = "methylated" in named and ("depth" in named or "unmethylated" in named)
    if {"chrom", "position"} <= named.keys() and (counted or "level" in named):
        confirmed = (layout for layout in shaped if _is_named(layout, named))
        return [next(confirmed, None) or _of_header(table, named, counted)]
    roles = {at: role for role, at in named.items() if role in VALUES}
    return [
        layout
        for layout in shaped
        if all(roles.get(at, role) == role for role, at in layout.columns.items())
    ]


def sample_count(layout: CallLayout, table: Table) -> int:
    if not layout.sample_width:
        return 1
    return (len(table.shape) - layout.columns["level"]) // layout.sample_width


def _named_columns(table: Table) -> dict[str, int]:
    named: dict[str, int] = {}
    for at, name in enumerate(table.header[: len(table.shape)]):
        role = next((role for role, names in _ROLES.items() if re.fullmatch(names, name)), None)
        if role == "methylated" and not table.holds_counts(at):
            role = "level"  # a column called "meth" may be either
        if role is not None and (role not in VALUES or table.shape[at] in "n."):
            named.setdefault(role, at)
    return named


def _misnames_percentages(table: Table, named: dict[str, int], shaped: list[CallLayout]) -> bool:
    """Some of ENCODE's bedMethyl files call their percentages methReads."""
    at, depth = named.get("methylated"), named.get("depth")
    places = [(layout.columns.get("level"), layout.columns.get("depth")) for layout in shaped]
    if at is None or depth is None or (at, depth) not in places:
        return False
    exceeding = sum(value > reads for value, reads in counts_in(table.sample, at, depth))
    return 10 * exceeding > len(table.sample)


def _is_named(layout: CallLayout, named: dict[str, int]) -> bool:
    roles = [role for role in ("position", *VALUES) if role in layout.columns]
    return all(named.get(role) == layout.columns[role] for role in roles)


def _of_header(table: Table, named: dict[str, int], counted: bool) -> CallLayout:
    """A start counts from 0 unless it equals the end, and a position counts from 1."""
    columns = {role: at for role, at in named.items() if role != "end"}
    if not counted:
        columns = {role: at for role, at in columns.items() if not role.endswith("methylated")}
    used = ", ".join(
        f"{table.names[columns[role]]} as {role}" for role in VALUES if role in columns
    )
    layout = CallLayout(f"a table with {used}", "", columns, full=None, whole_depths=counted)
    if "end" in named:
        layout = replace(
            layout, origin=int(table.values(named["end"]) == table.values(named["position"]))
        )
    elif table.header[named["position"]] in ("pos", "position", "base"):
        layout = replace(layout, origin=1)
    contexts = table.values(named["context"]) if "context" in named else []
    if contexts and all(re.fullmatch("(?i)[ACGTNHpX]+", context) for context in contexts):
        return replace(layout, contexts=_CPG)
    return layout
