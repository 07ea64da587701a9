"""What the ranker reads of a document, as plain arrays. Nothing here imports torch."""

from corefkit.backends.ranker.inputs.known_clusters import KnownClusters
from corefkit.backends.ranker.inputs.labels import Labels, type_of
from corefkit.backends.ranker.inputs.passages import Passage
from corefkit.backends.ranker.inputs.relations import FACTS, SIZE_BUCKETS, Digit, Facts
from corefkit.backends.ranker.inputs.spans import Spans, within_sentences
from corefkit.backends.ranker.inputs.subwords import Layout, Specials, Subwords, Text
