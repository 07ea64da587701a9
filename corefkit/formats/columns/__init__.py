"""Formats with a row for each token."""
