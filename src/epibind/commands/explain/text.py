"""Differential binding in plain words."""

from epibind.analysis.methylation.differential import MEASURES, Explanation
from epibind.plotting.numbers import p_value_text
from epibind.study import UNNAMED_FACTOR

_ALPHA = 0.01
_AS_GOOD = 0.05
"""Shares of a few hundred peaks that lie this close cannot be told apart."""

_MAIN_TESTS = (("common", "correlation"), ("only_a", "signed_rank"), ("only_b", "signed_rank"))


def _supported(result: Explanation, measure: str) -> bool | None:
    p_values = [result.test(measure, *test)["p_value"] for test in _MAIN_TESTS]
    known = [p_value for p_value in p_values if p_value is not None]
    return min(known) * len(known) < _ALPHA if known else None


def headline(result: Explanation) -> str:
    between = f"between {result.a} and {result.b}"
    sites = "the sites" if result.factor == UNNAMED_FACTOR else f"the {result.factor} sites"
    if all(model.cpg_bits and not len(model.cpg_bits.positions) for model in result.models):
        return f"The model does not respond to methylation, so it explains no difference {between}"
    if (supported := _supported(result, "score")) is None:
        return f"Too few of {sites} differ in methylation {between} to tell"
    if supported:
        return f"Methylation at {sites} goes with binding differences {between}"
    return f"No link is found from methylation at {sites} to binding differences {between}"


def lead(result: Explanation) -> list[str]:
    sentences, advantages = [], []
    for kind, name in (("only_a", result.a), ("only_b", result.b)):
        site, region = (result.test(measure, kind, "signed_rank") for measure in MEASURES)
        if site["p_value"] is not None and region["p_value"] is not None:
            advantages.append(site["effect"] - region["effect"])
            sentences.append(
                f"Among peaks found only in {name}, the site's methylation favours {name} in "
                f"{site['effect']:.0%} of {site['n']:,} ({p_value_text(site['p_value'])}), and the "
                f"region is less methylated there in {region['effect']:.0%} of {region['n']:,}."
            )
    if sentences:
        sentences.append("Chance would give 50%; peaks that read alike in both are left out.")
    if advantages and max(advantages) < _AS_GOOD and _supported(result, "regional"):
        sentences.append("The region does about as well, so the site itself may add little.")
    site, region = (result.test(measure, "common", "correlation") for measure in MEASURES)
    if site["p_value"] is not None:
        sentences.append(
            f"In the {site['n']:,} common peaks whose score differs, the changes in score and in "
            f"signal correlate at r = {site['effect']:.2f} ({p_value_text(site['p_value'])})."
        )
    if region["p_value"] is not None:
        sentences.append(
            f"For the region's methylation and the signal, r = {region['effect']:.2f}."
        )
    return sentences
