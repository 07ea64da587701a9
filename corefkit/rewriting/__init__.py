"""Text that stands alone: names in the place of pronouns, and chunks that keep their names."""

from corefkit.rewriting.chunking import CHUNK_SIZE, Chunk, Splitter, chunks
from corefkit.rewriting.resolving import (
    MIN_PROBABILITY,
    Edits,
    Substitution,
    checked_language,
    checked_probability,
    edited,
    edits,
    resolve,
)
