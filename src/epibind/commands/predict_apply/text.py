"""Predictions in plain words."""

from epibind.analysis.prediction.applying import Prediction
from epibind.plotting.conclusion import Conclusion

_ALIKE = 0.1
"""Two samples of one quality differ in weight by less than this."""


def conclusion(prediction: Prediction) -> Conclusion:
    count, factor = len(prediction.peaks), prediction.model.factor
    where = f" in {prediction.sample}" if prediction.sample else ""
    lead: list[str] = []
    track = [
        f"binding.bigwig gives the probability of binding over {prediction.territory.size:,} bp."
    ]
    if not count:
        headline = (
            f"No {factor} peak is predicted{where} at a precision of {prediction.precision:.0%}"
        )
    else:
        headline = f"{count:,} {factor} {'peak is' if count == 1 else 'peaks are'} predicted{where}"
        lead.append(
            f"About {prediction.precision:.0%} of such peaks are real sites, if these cells hold as "
            "much of the factor as those that the model was trained on.",
        )
    if prediction.trust is not None and prediction.trust < 1 - _ALIKE:
        lead.append(
            "The accessibility shows the factor's sites less clearly than in training, as with fewer "
            "reads, more background or less of the factor, so it was given "
            f"{prediction.trust:.0%} of its usual weight."
        )
    return Conclusion(headline, lead + track, prediction.notes)
