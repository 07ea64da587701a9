"""Where corpora and caches are kept."""

import os
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    folder = os.environ.get("COREFKIT_DATA") or platformdirs.user_data_dir("corefkit", False)
    return Path(folder).expanduser()


def feature_cache() -> Path:
    return _cache_folder() / "features"


def checkpoint_folder() -> Path:
    return _cache_folder() / "checkpoints"


def compiled_cache() -> Path:
    return _cache_folder() / "compiled"


def rule_cache() -> Path:
    return _cache_folder() / "tokenisers"


def _cache_folder() -> Path:
    folder = os.environ.get("COREFKIT_CACHE") or platformdirs.user_cache_dir("corefkit", False)
    return Path(folder).expanduser()
