"""corefkit inside other libraries."""
