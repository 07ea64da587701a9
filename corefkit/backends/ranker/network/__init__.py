"""The pretrained encoder, and the head that is trained on its output."""

from corefkit.backends.ranker.network.devices import choose_device, on_device_of
from corefkit.backends.ranker.network.encoder import Encoder, pinned_spec, pooled, wrong_size
from corefkit.backends.ranker.network.head import (
    Head,
    Links,
)
from corefkit.backends.ranker.network.token_layer import TokenSources
from corefkit.backends.ranker.network.tuned_weights import TunedWeights
from corefkit.backends.ranker.network.word_features import Vocabulary, check_vectors, read_vectors
