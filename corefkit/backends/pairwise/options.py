"""The pair models' options. This module imports nothing heavy, so that `--help` can list them."""

from dataclasses import dataclass
from typing import Literal

from corefkit.backends.options import option


@dataclass(frozen=True)
class MentionOptions:
    max_span: int = option(15, "The longest mention found, in tokens.", 1, 200)


@dataclass(frozen=True)
class SvmOptions(MentionOptions):
    kernel: Literal["rbf", "linear"] = option("rbf", "rbf (approximated) or linear, as in CROC.")
    components: int = option(400, "Landmarks that approximate the RBF kernel.", 1)
    cost: float = option(1.0, "The SVM's C: higher fits the training pairs more closely.", 1e-6)
    pairs: int = option(100_000, "Training pairs, at most.", 10)
    candidates: int = option(
        100, "Earlier mentions that a mention may link to.", 1, adjustable=True
    )
    threshold: float | None = option(
        None, "The score above which a pair corefers. auto: tuned on dev.", adjustable=True
    )
