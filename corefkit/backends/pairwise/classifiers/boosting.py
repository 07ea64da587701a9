"""Gradient-boosted trees, by LightGBM."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corefkit._util import digest, track
from corefkit._util.arrays import Floats
from corefkit._util.parallel.worker import threads
from corefkit.backends.pairwise.classifiers.base import Arrays, Classifier, Examples
from corefkit.backends.pairwise.options import BoostingOptions
from corefkit.errors import CorefkitError

_FILE = "trees.txt"
# Most pairs are plainly not coreferent after a few trees, and the rest are not asked.
_EARLY_STOP = {"pred_early_stop": True, "pred_early_stop_freq": 10, "pred_early_stop_margin": 10.0}


def library() -> Any:
    try:
        import lightgbm
    except OSError as error:
        raise CorefkitError(
            f"LightGBM cannot load the system's OpenMP library ({str(error).splitlines()[0]}).\n"
            'Install it: "brew install libomp" on macOS, "apt install libgomp1" on Debian.'
        ) from error
    return lightgbm


def _threads() -> int:
    """Default to one thread on macOS, where LightGBM's are reported to crash beside torch's."""
    return threads(default=1 if sys.platform == "darwin" else None)


class BoostedTrees(Classifier[BoostingOptions]):
    def fit(self, examples: Examples, seed: int) -> None:
        lightgbm, options = library(), self.options
        settings = {
            "objective": "binary",
            "learning_rate": options.learning_rate,
            "num_leaves": options.leaves,
            "min_data_in_leaf": min(50, max(2, len(examples.corefer) // 500)),
            "feature_fraction": 0.5,
            "lambda_l2": 10,
            "cat_smooth": 30,
            "cat_l2": 30,
            "max_bin": 63,
            # The same trees on any number of threads.
            "deterministic": True,
            "force_col_wise": True,
            "seed": seed % 2**31,
            "num_threads": _threads(),
            "verbosity": -1,
        }
        categories = [number for number, kind in enumerate(self.kinds) if kind.labels]
        features, corefer, weights = examples
        data = lightgbm.Dataset(
            features, corefer, weight=weights, categorical_feature=categories, params=settings
        )
        booster = lightgbm.Booster(settings, data)
        for _ in track(range(options.trees), "Growing trees"):
            booster.update()
        self._take(booster.model_to_string())

    def _take(self, text: str) -> None:
        self._text, self._booster = text, library().Booster(model_str=text)

    def scores(self, features: Floats) -> Floats:
        odds = self._booster.predict(
            features, raw_score=True, num_threads=_threads(), **_EARLY_STOP
        )
        return np.asarray(odds, dtype=np.float32)

    def save(self, folder: Path) -> Arrays:
        (folder / _FILE).write_bytes(self._text.encode())
        return {"checksum": _checksum(self._text)}

    def load(self, folder: Path, arrays: Arrays) -> None:
        text = (folder / _FILE).read_text("utf-8")  # whatever line ends it has been given
        # LightGBM ends the whole process on some damaged files.
        if not np.array_equal(_checksum(text), arrays["checksum"]):
            raise ValueError(f"{_FILE} has changed")
        self._take(text)


def _checksum(text: str) -> NDArray[np.uint8]:
    return np.frombuffer(bytes.fromhex(digest(text)), dtype=np.uint8)
