"""Numbers as the reports write them."""

from epibind.stats.enrichment import LEAST_P_VALUE


def p_value_text(p_value: float) -> str:
    if p_value <= LEAST_P_VALUE:
        return f"p < {LEAST_P_VALUE:g}"
    return f"p = {p_value:{'.2g' if p_value >= 1e-3 else '.0e'}}"


def rounded_text(value: float | None, digits: int = 2) -> str:
    """Write a number to so many significant digits; whole parts are never rounded away."""
    if value is None or value != value:
        return ""
    if abs(value) >= 10 ** (digits - 1):
        return f"{value:,.0f}"
    return f"{value:.0e}" if 0 < abs(value) < 1e-3 else f"{value:#.{digits}g}"
