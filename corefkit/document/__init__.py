"""The document model that every format, back-end and metric shares. Immutable, with no I/O.

Spans are half-open and count surface tokens from the start of the document. Constructors put
their parts in one canonical order, so two documents that say the same thing are equal.
"""

from corefkit.document.document import (
    Carried,
    Document,
    EmptyNode,
    Multiword,
    Unmarked,
    Word,
    cut_at,
    language_in,
    with_mentions,
)
from corefkit.document.links import Bridge, SplitAntecedent, nearest
from corefkit.document.mentions import (
    ATTRIBUTE_VALUES,
    Attributes,
    Chain,
    Entity,
    EntityType,
    Extent,
    Mention,
    NodeId,
    Reason,
    Span,
    merged,
    text_order,
)
