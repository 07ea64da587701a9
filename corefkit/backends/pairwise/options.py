"""The pair models' options. This module imports nothing heavy, so that `--help` can list them."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from corefkit.backends.options import Presets, option, redefault

FeatureSet = Literal["extended", "all", "relational", "non-oral"]
TrainingSet = Literal["all", "small", "medium", "big"]
Linking = Literal["best", "closest"]

_CROC = {
    "features": "all",
    "training_set": "small",
    "linking": "closest",
    "threshold": 0.0,
    "same_head": 0,
}


@dataclass(frozen=True)
class MentionOptions:
    max_span: int = option(20, "The longest mention found, in tokens.", 1, 200)


@dataclass(frozen=True)
class PairOptions(MentionOptions):
    PRESETS: ClassVar[Presets] = {"croc": _CROC}

    features: FeatureSet = option(
        "extended", "CROC's all, relational or non-oral; or extended, which is all and more."
    )
    training_set: TrainingSet = option(
        "all", "CROC's small, medium or big; or all the candidate pairs."
    )
    pairs: int = option(100_000, "Candidate pairs that are drawn if all would be more.", 10)
    candidates: int = option(
        100, "Mentions just before a mention that it may link to.", 1, adjustable=True
    )
    same_head: int = option(
        10, "Further candidates, at any distance, that have its head.", 0, 1000, adjustable=True
    )
    linking: Linking = option("best", "best or closest: which yes a mention links to.")
    threshold: float | None = option(
        None, "The score above which a pair corefers. auto: tuned on dev.", adjustable=True
    )


@dataclass(frozen=True)
class _KernelOptions(PairOptions):
    components: int = option(400, "Landmarks of the RBF kernel.", 1)
    gamma: float = option(0.3, "The RBF kernel's sharpness, against the pairs' spread.", 1e-6)


@dataclass(frozen=True)
class SvmOptions(_KernelOptions):
    PRESETS: ClassVar[Presets] = {"croc": _CROC | {"kernel": "linear", "cost": 1.0}}

    kernel: Literal["rbf", "linear"] = option("rbf", "rbf (approximated) or linear.")
    cost: float = option(10.0, "The SVM's C: higher fits the training pairs more closely.", 1e-6)


@dataclass(frozen=True)
class OneClassOptions(_KernelOptions):
    PRESETS: ClassVar[Presets] = {"croc": _CROC | {"gamma": 1.0, "nu": 0.5, "standardise": False}}

    gamma: float = redefault(_KernelOptions, "gamma", 10.0)
    standardise: bool = option(True, "A feature counts more if coreferent pairs agree in it.")
    nu: float = option(
        0.5, "The share of coreferent pairs left outside the boundary.", 0.001, 0.999
    )


@dataclass(frozen=True)
class TreeOptions(PairOptions):
    pairs: int = redefault(PairOptions, "pairs", 400_000)
    leaf_pairs: int = option(10, "The fewest training pairs in a leaf.", 1)


@dataclass(frozen=True)
class BayesOptions(PairOptions):
    smoothing: float = option(1.0, "What is added to each count.", 1e-6)


@dataclass(frozen=True)
class BoostingOptions(PairOptions):
    pairs: int = redefault(PairOptions, "pairs", 600_000)
    trees: int = option(300, "Rounds of boosting.", 1)
    leaves: int = option(127, "Leaves in a tree.", 2, 100_000)
    learning_rate: float = option(0.08, "How much of each tree is added.", 1e-6, 1)
