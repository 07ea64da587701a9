"""Predicting for more documents than memory holds, in order, and resumably."""

from corefkit.bulk.prediction import Failure, Predictor, predicted, spooled

__all__ = ["Failure", "Predictor", "predicted", "spooled"]
