"""Predicting for more documents than memory holds, in order, and resumably."""
