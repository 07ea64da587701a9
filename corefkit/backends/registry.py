"""Every back-end by name. Each is imported only when used, and its options on their own."""

from collections.abc import Mapping
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any, NamedTuple

from corefkit.backends.options import Presets, parse_options, presets
from corefkit.backends.protocol import DEVICES, Model, Task
from corefkit.errors import unknown

ENTRY_POINT_GROUP = "corefkit.backends"


class Backend(NamedTuple):
    name: str
    model: str  # module:class
    options: str

    @property
    def options_class(self) -> Any:
        return resolve_name(self.options)

    @property
    def presets(self) -> Presets:
        return presets(self.options_class)

    def parse(
        self,
        values: Mapping[str, object],
        preset: str | None = None,
        inherited: Mapping[str, object] | None = None,
    ) -> Any:
        if preset is not None and preset not in self.presets:
            raise unknown(f"{self.name} preset", preset, self.presets)
        base = {**(inherited or {}), **self.presets[preset or "default"]}
        return parse_options(self.options_class, {**base, **values}, self.name)

    def build(self, options: Any, task: Task, device: str) -> Model:
        if device not in DEVICES:
            raise unknown("device", device, DEVICES)
        model: Model = resolve_name(self.model)(options, task, device)
        return model


def _ours(name: str, model: str, options: str) -> Backend:
    family = f"corefkit.backends.{'ranker' if 'ranker' in model else 'pairwise'}"
    return Backend(name, f"corefkit.backends.{model}", f"{family}.options:{options}")


BUILT_IN = (
    _ours("pairwise-svm", "pairwise.backend:PairwiseSvm", "SvmOptions"),
    _ours("pairwise-ocsvm", "pairwise.backend:PairwiseOneClassSvm", "OneClassOptions"),
    _ours("pairwise-tree", "pairwise.backend:PairwiseTree", "TreeOptions"),
    _ours("pairwise-nb", "pairwise.backend:PairwiseBayes", "BayesOptions"),
    _ours("pairwise-lgbm", "pairwise.backend:PairwiseBoosting", "BoostingOptions"),
    _ours("cluster-rank", "ranker.backend:ClusterRanker", "RankerOptions"),
    _ours("singletons", "baselines:Singletons", "MentionOptions"),
    _ours("string-match", "baselines:StringMatch", "MentionOptions"),
)


def backends() -> dict[str, Backend]:
    """Ours, then other packages', whose entry point is a model class that has `Options`."""
    found = {backend.name: backend for backend in BUILT_IN}
    for point in entry_points(group=ENTRY_POINT_GROUP):
        found.setdefault(point.name, Backend(point.name, point.value, f"{point.value}.Options"))
    return found


def find_backend(name: str) -> Backend:
    known = backends()
    if name not in known:
        raise unknown("back-end", name, known)
    return known[name]
