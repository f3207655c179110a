"""Numbers as people and spreadsheets write them."""

import re

import polars as pl

MISSING = ("", ".", "na", "nan", "n/a", "null", "none", "#n/a")
MINUS_SIGN = "\u2212"

_GROUPS = r"^-?[1-9]\d{{0,2}}({mark}\d{{3}})+"
_BY_COMMAS = _GROUPS.format(mark=",") + r"(\.\d*)?$"
_BY_POINTS = _GROUPS.format(mark=r"\.") + r"(,\d*)?$"
EITHER_WAY = r"^-?[1-9]\d{0,2},\d{3}$"
"""Such as 2,345, whose comma may mark decimals or thousands."""


_SPACES = " '\u00a0\u202f"
_NUMBER = re.compile(
    rf"[-+{MINUS_SIGN}]?(\d[\d,]*\.?\d*|\.\d+|\d{{1,3}}([.{_SPACES}]\d{{3}})+([.,]\d+)?)([eE][-+]?\d+)?"
)
_INTEGER = re.compile(
    rf"\d{{1,18}}(\.0)?|[1-9]\d{{0,2}}([,{_SPACES}]\d{{3}}){{1,5}}|\d(\.\d+)?[eE]\+?\d\d?"
)


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def count_in(text: str) -> int | None:
    """Read a count or a position, as R, pandas or a spreadsheet may write it. 1.000 is none."""
    if not _INTEGER.fullmatch(text):
        return None
    value = float(re.sub(f"[,{_SPACES}]", "", text))
    return int(value) if value.is_integer() else None


def counts_in(rows: list[list[str]], *places: int) -> list[tuple[int, ...]]:
    """Read these columns of the rows that have a count or a position in each of them."""
    parsed = ([count_in(row[at]) for at in places] for row in rows if row[max(places) :])
    return [tuple(n for n in row if n is not None) for row in parsed if None not in row]


def whole_number(text: pl.Expr) -> pl.Expr:
    """Parse integers, also 1e+05 as R writes it, and 1,234,567. Anything else gives null."""
    value = real_number(text.str.replace_all(r",(\d{3})", "$1"), decimal_comma=None)
    return pl.when(value == value.floor()).then(value).cast(pl.Int64, strict=False)


def real_number(text: pl.Expr, decimal_comma: bool | None) -> pl.Expr:
    """Parse numbers with either decimal mark. `decimal_comma` settles those that allow both."""
    text = text.str.replace(MINUS_SIGN, "-").str.replace_all(rf"[{_SPACES}](\d{{3}})", "$1")
    if decimal_comma:
        grouped, mark = text.str.contains(_BY_POINTS), "."
    else:
        grouped, mark = text.str.contains(_BY_COMMAS), ","
    text = pl.when(grouped).then(text.str.replace_all(mark, "", literal=True)).otherwise(text)
    return text.str.replace(",", ".").cast(pl.Float64, strict=False)


def has_decimal_comma(cells: pl.Series) -> bool | None:
    """Tell from a table's numbers which mark its decimals have; None if they show both, or none."""
    with_comma = cells.filter(cells.str.contains(r"\d,\d"))
    if not len(with_comma):
        return False
    comma = (~with_comma.str.contains(_BY_COMMAS)).any()
    point = (cells.str.contains(r"\.\d") & ~cells.str.contains(_BY_POINTS)).any()
    if comma:
        return None if point else True
    # Among decimals, whole numbers are rare; among counts they are common.
    counts = 10 * cells.str.contains(r"^[1-9]\d{0,2}$").sum() > len(with_comma)
    return False if point or counts or (~with_comma.str.contains(EITHER_WAY)).any() else None
