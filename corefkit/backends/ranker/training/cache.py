"""The encoder's output on disk: a file for each passage, keyed by its tokens and the encoder.

Files appear whole, and one that is missing or damaged is made anew. So processes may share the
folder, trim it under each other, or be killed.
"""

import os
import time
from collections.abc import Callable, Iterable, Sequence, Set
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from corefkit._util import check_writable, digest, feature_cache, staged, track
from corefkit.backends.batching import batches
from corefkit.backends.ranker.inputs import Text
from corefkit.errors import CorefkitError, warn

_LIMIT_VARIABLE, _DEFAULT_GIGABYTES = "COREFKIT_CACHE_GB", 20
_ABANDONED_SECONDS = 3600  # after which a half-written file has no writer


class Cache:
    """A training's own files are spared until it ends, even beyond the limit."""

    def __init__(
        self, key: object, encode: Callable[[Sequence[Text]], Iterable[Tensor]], token_bytes: int
    ) -> None:
        """`key` is all that determines what `encode` gives, of about `token_bytes` a token."""
        self._encode, self._token_bytes, self._limit = encode, token_bytes, _limit()
        self._folder = feature_cache() / digest(key)

    def __enter__(self) -> "Cache":
        check_writable(self._folder / "file")
        self._folder.mkdir(parents=True, exist_ok=True)
        return self

    def __exit__(self, *_: object) -> None:
        _trim(self._limit)

    def fill(self, texts: Sequence[Text]) -> None:
        own = {self._path(text): text for text in texts}
        needed = sum(map(len, own.values())) * self._token_bytes
        if needed > self._limit:
            warn(
                f"this training keeps {needed / 1e9:.2g} GB in {feature_cache()} until it ends, "
                f"which is over the cache's limit. Raise {_LIMIT_VARIABLE} to encode only once."
            )
        _trim(self._limit - needed, own.keys())
        missing = [text for path, text in own.items() if not _touched(path)]
        encoded = (each for batch in batches(missing, len) for each in self._encode(batch))
        for text, features in zip(track(missing, "Encoding"), encoded, strict=True):
            self._store(text, features)

    def features(self, text: Text) -> Tensor:
        """Memory-mapped, so that a corpus need not fit in memory."""
        try:
            return torch.from_numpy(np.load(self._path(text), mmap_mode="c"))
        except (OSError, ValueError, EOFError):
            [features] = self._encode([text])
            self._store(text, features)
            return features

    def _path(self, text: Text) -> Path:
        return self._folder / f"{digest(text)}.npy"

    def _store(self, text: Text, features: Tensor) -> None:
        with staged(self._path(text)) as draft:
            np.save(draft, features.cpu().numpy())


def _limit() -> float:
    text = os.environ.get(_LIMIT_VARIABLE) or _DEFAULT_GIGABYTES
    with suppress(ValueError):
        if float(text) >= 0:
            return float(text) * 1e9
    raise CorefkitError(f'{_LIMIT_VARIABLE} cannot be "{text}".\nGive a number of gigabytes.')


def _touched(path: Path) -> bool:
    """Mark a file as used now, if it exists."""
    try:
        os.utime(path)
    except OSError:
        return False
    return True


def _trim(room: float, spared: Set[Path] = frozenset()) -> None:
    """Delete the files that were used longest ago, until the others fit in `room` bytes."""
    files = []
    for path in feature_cache().glob("*/*.npy"):
        with suppress(OSError):
            files.append(((status := path.stat()).st_mtime, status.st_size, path))
    for used, size, path in sorted(files, reverse=True):
        is_draft = path.name.startswith(".")
        room -= 0 if is_draft or path in spared else size
        unwanted = time.time() - used > _ABANDONED_SECONDS if is_draft else room < 0
        if unwanted and path not in spared:
            with suppress(OSError):
                path.unlink()
