"""The encoder's output on disk: a file for each document, keyed by its tokens and the encoder."""

from collections.abc import Sequence

import numpy as np

from corefkit.backends.ranker.encoder import Encoder, Features
from corefkit.files import digest, feature_cache, staged
from corefkit.schema import to_json


def cached(encoder: Encoder, tokens: Sequence[str]) -> Features:
    """Memory-mapped, so that a corpus need not fit in memory. A damaged file is made anew."""
    path = feature_cache() / digest(to_json(encoder.spec)) / f"{digest(tokens)}.npy"
    try:
        features: Features = np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError):
        with staged(path) as draft:
            np.save(draft, encoder.encode(tokens))
        features = np.load(path, mmap_mode="r")
    return features
