"""Predictions in plain words."""

from epibind.analysis.prediction.applying import Prediction


def prediction_headline(prediction: Prediction) -> str:
    count = len(prediction.peaks)
    return (
        f"{count:,} peak{'s' * (count != 1)} predicted at a precision of {prediction.precision:.0%}"
    )
