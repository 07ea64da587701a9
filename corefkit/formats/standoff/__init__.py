"""Annotation tools' projects: marks that point into a text, or are nested in it."""
