"""Differential binding in plain words."""

from epibind.analysis.methylation.differential import Explanation
from epibind.plotting.numbers import p_value_text

_ALPHA = 0.01
_MAIN_TESTS = (("common", "correlation"), ("only_a", "signed_rank"), ("only_b", "signed_rank"))


def _supported(result: Explanation, measure: str) -> bool | None:
    p_values = [result.test(measure, *test)["p_value"] for test in _MAIN_TESTS]
    known = [p_value for p_value in p_values if p_value is not None]
    return min(known) * len(known) < _ALPHA if known else None


def headline(result: Explanation) -> str:
    between = f"between {result.a} and {result.b}"
    if all(model.cpg_bits and not len(model.cpg_bits.positions) for model in result.models):
        return f"The model does not respond to methylation, so it explains no difference {between}"
    if (supported := _supported(result, "score")) is None:
        return f"Too few sites differ in methylation {between} to tell"
    if supported:
        return f"Methylation at the sites goes with binding differences {between}"
    return f"No link is found from methylation at the sites to binding differences {between}"


def lead(result: Explanation) -> list[str]:
    sentences = []
    site, regional = (
        result.test(measure, "common", "correlation") for measure in ("score", "regional")
    )
    if site["p_value"] is not None:
        sentences.append(
            f"In the {site['n']:,} common peaks whose score differs, the changes in score and in "
            f"signal correlate at r = {site['effect']:.2f} ({p_value_text(site['p_value'])})."
        )
    if regional["p_value"] is not None:
        sentences.append(f"For regional methylation alone, r = {regional['effect']:.2f}.")
    for kind, name in (("only_a", result.a), ("only_b", result.b)):
        test, baseline = (
            result.test(measure, kind, "signed_rank") for measure in ("score", "regional")
        )
        if test["p_value"] is not None and baseline["p_value"] is not None:
            sentences.append(
                f"Of the {test['n']:,} peaks found only in {name} whose score differs, "
                f"{test['effect']:.0%} score higher there ({p_value_text(test['p_value'])}); the "
                f"region is less methylated there for {baseline['effect']:.0%} of its peaks."
            )
    return sentences
