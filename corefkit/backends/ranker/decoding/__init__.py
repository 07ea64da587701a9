"""Turning the head's scores into entities, one span at a time."""
