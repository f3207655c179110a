"""Numbers as the reports write them."""

from epibind.stats.enrichment import LEAST_P_VALUE


def p_value_text(p_value: float) -> str:
    if p_value <= LEAST_P_VALUE:
        return f"p < {LEAST_P_VALUE:g}"
    return f"p = {p_value:{'.2g' if p_value >= 1e-3 else '.0e'}}"
