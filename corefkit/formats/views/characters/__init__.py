"""A book's characters as a table that can be corrected, and as a page."""
