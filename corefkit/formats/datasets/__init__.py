"""Layouts that belong to one published corpus each. They are read only when named."""
